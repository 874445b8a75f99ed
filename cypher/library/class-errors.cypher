// One class's errors, the surest first: its images that were missed, and others taken for it.
// $model: model
// $class: class
// $dataset: dataset = null
// $limit: count = 20
// Needs: labelled predictions
MATCH (m:Model:Synsight {name: $model})<-[:OF]-(output:Output:Synsight) WHERE $class IN [output.key, output.name]
WITH output, COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight) RETURN o ORDER BY o.index } AS outputs
UNWIND outputs AS answer
MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false}) WHERE answer = output OR p.truth = output.index
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight) WHERE $dataset IS NULL OR d.name = $dataset
WITH p, image, d, outputs[p.truth] AS truth ORDER BY p.confidence DESC, image.path LIMIT toInteger($limit)
RETURN image.path AS image, d.name AS dataset, truth.name AS label, p.name AS prediction, p.confidence AS confidence,
head(COLLECT {
  MATCH (p)-[r:RELIES_ON|BECAUSE {source: 'explain'}]->(f:Synsight&(Concept|Feature))
  WITH *, coalesce(r.lead, r.contribution) AS push ORDER BY f:Feature, push DESC, f LIMIT 1 WHERE push > 0
  RETURN coalesce(r.name, f.name)
}) AS reason
