// The data sets that have an image with a linked object.
MATCH (d:Dataset) WHERE d:Synsight AND EXISTS {
  MATCH (d)<-[:IN]-(i:Image)-[:CONTAINS]->(:Object)-[:MEANS]->(:Concept) WHERE i.sha256 IS NOT NULL
}
RETURN d.name AS name
ORDER BY name
