// Where a feature fires most: in the images that named it, and in those that have it as a reason.
MATCH (f:Synsight {key: $feature})
CALL (f) {
  MATCH (f)-[edge:FIRES_ON]->(image:Image:Synsight) RETURN image, edge
  UNION ALL
  MATCH (f)<-[edge:BECAUSE]-(p:Prediction)
  WITH edge, p ORDER BY edge.activation DESC LIMIT $limit
  MATCH (p)-[:ABOUT]->(image:Image:Synsight) RETURN image, edge
}
WITH image, head(collect(edge)) AS edge
RETURN image.key AS key, image.name AS name, edge.x AS x, edge.y AS y, edge.meaning AS meaning
ORDER BY edge.activation DESC
