// The classes that are most often confused, the features that support both, and what both are a kind of.
// $model: model
// $dataset: dataset = null
// $limit: count = 20
// Needs: labelled predictions
MATCH (m:Model:Synsight {name: $model})
WITH COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight) RETURN o ORDER BY o.index } AS outputs
UNWIND outputs AS answer MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false})
WHERE $dataset IS NULL OR EXISTS { (p)-[:ABOUT]->()-[:IN]->(:Dataset:Synsight {name: $dataset}) }
WITH outputs[p.truth] AS truth, answer, count(*) AS errors
ORDER BY errors DESC, truth.index, answer.index LIMIT toInteger($limit)
RETURN truth.name AS label, answer.name AS prediction, errors, COLLECT {
  MATCH (truth)<-[a:SUPPORTS]-(f:Feature:Synsight)-[b:SUPPORTS]->(answer)
  UNWIND [a, b] AS s WITH f, min(coalesce(s.weight, s.correlation)) AS weight WHERE weight > 0
  WITH f.name AS name, max(weight) AS weight RETURN name ORDER BY weight DESC, name LIMIT 5
} AS shared, head(COLLECT {
  MATCH ours = (truth)-[a:MEANS]->(:Synset)-[:IS_A*0..]->(kind:Synset:Synsight) WHERE coalesce(a.confidence, 1) >= 0.6
  MATCH theirs = (answer)-[b:MEANS]->(:Synset)-[:IS_A*0..]->(kind) WHERE coalesce(b.confidence, 1) >= 0.6
  RETURN kind.name ORDER BY length(ours) + length(theirs), kind.id LIMIT 1
}) AS both_are
