// The images in which a feature fires most: of those that named it, and those that have it as a reason.
// $model: model
// $feature: feature
// $limit: count = 20
MATCH (m:Model:Synsight {name: $model})<-[:OF]-(f:Feature:Synsight) WHERE $feature IN [f.key, f.id, f.index, f.name]
CALL (f) {
  MATCH (f)-[edge:FIRES_ON]->(image:Image:Synsight)
  RETURN image, edge
  UNION ALL
  MATCH (f)<-[edge:BECAUSE]-(p:Prediction:Synsight)
  WITH edge, p ORDER BY edge.activation DESC LIMIT toInteger($limit)
  MATCH (p)-[:ABOUT]->(image:Image:Synsight)
  RETURN image, edge
}
WITH image, head(collect(edge)) AS edge
MATCH (image)-[:IN]->(d:Dataset:Synsight)
RETURN image.path AS image, d.name AS dataset, edge.activation AS activation, edge.x AS x, edge.y AS y
ORDER BY activation DESC, image LIMIT toInteger($limit)
