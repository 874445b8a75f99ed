// The data sets with an image file that `annotate` has not seen.
MATCH (d:Dataset:Synsight) WHERE ($dataset IS NULL OR d.name = $dataset)
  AND EXISTS { (d)<-[:IN]-(i:Image) WHERE i.sha256 <> '' AND i.shows_digest IS NULL }
WITH d ORDER BY d.name
RETURN collect(d.name) AS names
