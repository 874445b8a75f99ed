// The data sets, each with a few of its images.
MATCH (d:Dataset:Synsight)
RETURN d.name AS name, d.key AS key, COUNT { (d)<-[:IN]-() } AS images, COLLECT {
  MATCH (d)<-[:IN]-(i:Image:Synsight) WHERE i.sha256 <> ''
  WITH i LIMIT 2000
  WITH i ORDER BY i.sha256 LIMIT $limit
  RETURN i {.key, .name}
} AS tiles
ORDER BY name
