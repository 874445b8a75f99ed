// The photographs that a model takes for a concept or any kind of it, the surest first.
// $model: model
// $concept: concept
// $dataset: dataset = null
// $limit: count = 20
UNWIND $concept AS wanted
CALL (wanted) {
  MATCH (root:Synsight) WHERE root.key IN ['synset/' + wanted, 'term' + wanted] AND root:Concept RETURN root
  UNION MATCH (root:Concept {name: wanted}) WHERE root:Synset:Synsight RETURN root
}
MATCH down = (root)<-[:IS_A*0..]-(kind) WHERE all(n IN nodes(down) WHERE n:Concept:Synsight)
WITH DISTINCT kind
MATCH (kind)<-[:MEANS]-(output:Output:Synsight)
WITH collect(DISTINCT output) AS outputs
MATCH (m:Model {name: $model}) WHERE m:Synsight
OPTIONAL MATCH (d:Dataset {name: $dataset}) WHERE d:Synsight
WITH [o IN outputs WHERE o.key STARTS WITH m.key] AS outputs,
     'prediction/' + substring(m.key, 6) + d.key AS scope
UNWIND outputs AS output
MATCH (output)<-[:PREDICTS]-(p:Prediction:Synsight) WHERE ($dataset IS NULL OR p.key STARTS WITH scope)
WITH p ORDER BY p.confidence DESC LIMIT $limit
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight)
RETURN image.path AS image, d.name AS dataset, p.name AS prediction, p.confidence AS confidence,
       p.correct AS correct
ORDER BY confidence DESC, image
