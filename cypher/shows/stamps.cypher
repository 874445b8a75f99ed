// What each image's SHOWS edges were made from.
MATCH (i:Synsight) WHERE i.key STARTS WITH $scope AND i:Image AND i.shows_digest IS NOT NULL
RETURN collect(i.key) AS keys, collect(i.shows_digest) AS digests
