// The classes that are most often confused, the features that support both, and what both are a kind of.
// $model: model
// $dataset: dataset = null
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
OPTIONAL MATCH (d:Dataset {name: $dataset}) WHERE d:Synsight
WITH m, 'prediction/' + substring(m.key, 6) + d.key AS scope
WITH scope, COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight) RETURN o ORDER BY o.index } AS outputs
UNWIND outputs AS answer
MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false}) WHERE ($dataset IS NULL OR p.key STARTS WITH scope)
WITH outputs[p.truth] AS truth, answer, count(*) AS errors
ORDER BY errors DESC, truth.index, answer.index LIMIT $limit
CALL (truth, answer) {
  UNWIND [truth, answer] AS output
  MATCH (output)<-[s:SUPPORTS]-(f:Feature:Synsight)
  WITH f, count(DISTINCT output) AS classes, min(coalesce(s.weight, s.correlation)) AS weight
  WHERE classes = 2 AND weight > 0
  WITH f.name AS name, max(weight) AS weight ORDER BY weight DESC, name LIMIT 5
  RETURN collect(name) AS shared
}
CALL (truth, answer) {
  UNWIND [truth, answer] AS output
  MATCH (output)-[:MEANS]->(meaning:Synset:Synsight)
  MATCH up = (meaning)-[:IS_A*0..]->(kind) WHERE all(n IN nodes(up) WHERE n:Synset:Synsight)
  WITH kind, output, min(length(up)) AS steps
  WITH kind, count(*) AS classes, sum(steps) AS steps WHERE classes = 2
  WITH kind ORDER BY steps, kind.id LIMIT 1
  RETURN head(collect(kind.name)) AS both_are
}
RETURN truth.name AS label, answer.name AS prediction, errors, shared, both_are
