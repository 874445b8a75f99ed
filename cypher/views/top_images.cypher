// A few images for each feature: its top ones, or else the strongest of the first that have it as a reason.
UNWIND $keys AS key
MATCH (f:Synsight {key: key})
WITH key, f, COLLECT {
  MATCH (f)-[edge:FIRES_ON]->(image:Image:Synsight)
  RETURN image {.key, .name} ORDER BY edge.activation DESC LIMIT $limit
} AS top
RETURN key, CASE WHEN top <> [] THEN top ELSE COLLECT {
  MATCH (f)<-[edge:BECAUSE]-(p:Prediction)
  WITH edge, p LIMIT 300
  WITH edge, p ORDER BY edge.activation DESC LIMIT $limit
  MATCH (p)-[:ABOUT]->(image:Image:Synsight)
  RETURN image {.key, .name}
} END AS tiles
