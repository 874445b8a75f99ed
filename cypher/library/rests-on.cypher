// What a class rests on: the features that add most to its predictions, or that have most weight.
// $model: model
// $class: class
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
MATCH (m)<-[:OF]-(output:Output:Synsight) WHERE $class IN [output.key, output.name]
OPTIONAL MATCH (output)<-[:SUMMARISES]-(s:Summary:Synsight)
WHERE s.predictions = COUNT { (output)<-[:PREDICTS]-() }
WITH m, output, s, coalesce(s.predictions, COUNT { (output)<-[:PREDICTS]-(:Prediction:Synsight) }) AS predictions
// If the summary is missing or behind, the reasons are added up here and now.
CALL (output, s) {
  UNWIND [[s.features, s.uses, s.contributions]] AS lists
  UNWIND range(0, coalesce(size(lists[0]), 0) - 1) AS i
  MATCH (f:Synsight {key: lists[0][i]})
  RETURN f, lists[1][i] AS uses, lists[2][i] AS total, null AS support
  UNION ALL
  UNWIND CASE WHEN s IS NULL THEN [output] END AS behind
  MATCH (behind)<-[:PREDICTS]-(:Prediction:Synsight)-[b:BECAUSE]->(f)
  RETURN f, count(*) AS uses, round(sum(b.contribution), 6) AS total, null AS support
  UNION ALL
  MATCH (output)<-[support:SUPPORTS]-(f)
  RETURN f, 0 AS uses, 0.0 AS total, support
}
WITH m, output, predictions, f, sum(uses) AS uses, sum(total) AS total, head(collect(support)) AS support
WHERE f:Feature:Synsight
WITH * ORDER BY total DESC, coalesce(support.weight, support.correlation, 0) DESC, f.column LIMIT $limit
RETURN substring(f.key, size(m.key) + 8) AS feature, f.name AS name,
       coalesce(support.weight, output[m.embedding][f.column]) AS weight, support.correlation AS correlation,
       CASE WHEN predictions > 0 THEN total / predictions END AS contribution,
       CASE WHEN predictions > 0 THEN toFloat(uses) / predictions END AS share
