// Delete the SHOWS edges of the images that have gone, or have another file than they had.
MATCH (i:Synsight) WHERE i.key STARTS WITH $scope AND i.shows_digest IS NOT NULL AND NOT i:Staged
  AND NOT (i:Image AND coalesce(i.shows_digest STARTS WITH i.sha256, false))
REMOVE i.shows_digest
FOREACH (old IN [(i)-[edge:SHOWS {source: 'annotate'}]->() | edge] | DELETE old)
RETURN count(CASE WHEN i:Image THEN i END) AS changed
