// One class's errors, the surest first: its photographs that were missed, and others taken for it.
// $model: model
// $class: class
// $dataset: dataset = null
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
OPTIONAL MATCH (d:Dataset {name: $dataset}) WHERE d:Synsight
WITH m, 'prediction/' + substring(m.key, 6) + d.key AS scope
MATCH (m)<-[:OF]-(output:Output:Synsight) WHERE $class IN [output.key, output.name]
WITH scope, output, output.index AS index,
     COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight) RETURN o ORDER BY o.index } AS outputs
UNWIND outputs AS answer
MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false})
WHERE (answer = output OR p.truth = index) AND ($dataset IS NULL OR p.key STARTS WITH scope)
WITH p, outputs[p.truth] AS truth ORDER BY p.confidence DESC LIMIT $limit
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight)
RETURN image.path AS image, d.name AS dataset, truth.name AS label, p.name AS prediction,
       p.confidence AS confidence, head(COLLECT {
         MATCH (p)-[b:BECAUSE]->(f:Feature:Synsight) WHERE b.contribution > 0
         RETURN f.name ORDER BY b.contribution DESC, f.column LIMIT 1
       }) AS reason
ORDER BY confidence DESC, image
