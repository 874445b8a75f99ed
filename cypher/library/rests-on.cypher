// What a class rests on: the features that add most to its predictions, or that have most weight.
// $model: model
// $class: class
// $limit: count = 20
MATCH (m:Model:Synsight {name: $model})<-[:OF]-(output:Output:Synsight) WHERE $class IN [output.key, output.name]
WITH m, output, nullIf(COUNT { (output)<-[:PREDICTS]-(:Prediction:Synsight) }, 0) AS predictions
CALL (output) {
  MATCH (output)<-[:PREDICTS]-(:Prediction:Synsight)-[b:BECAUSE]->(f)
  RETURN f, count(*) AS uses, round(sum(b.contribution), 6) AS total
  UNION ALL
  MATCH (output)<-[:SUPPORTS]-(f) RETURN f, 0 AS uses, 0.0 AS total
}
WITH m, output, predictions, f, sum(uses) AS uses, sum(total) AS total WHERE f:Feature:Synsight
OPTIONAL MATCH (f)-[s:SUPPORTS]->(output)
WITH * ORDER BY total DESC, coalesce(s.weight, s.correlation, 0) DESC, f.column LIMIT toInteger($limit)
RETURN f.id AS feature, f.name AS name, coalesce(s.weight, output[m.embedding][f.column]) AS weight,
       s.correlation AS correlation, total / predictions AS contribution, toFloat(uses) / predictions AS share
