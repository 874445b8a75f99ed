// Total the predictions of each output that has gained or lost some. Those that are Staged are about to go.
// Confidences serve only to sort, and Neo4j reads a list of small integers several times as fast as one of floats.
OPTIONAL MATCH (gone:Staged)-[:PREDICTS]->(loser)
WITH collect(DISTINCT loser) AS losers
MATCH (m:Synsight {key: $model})<-[:OF]-(output:Output:Synsight)
OPTIONAL MATCH (output)<-[:SUMMARISES]-(old:Summary:Synsight)
WITH * WHERE coalesce(old.predictions, 0) <> COUNT { (output)<-[:PREDICTS]-() } OR output IN losers
CALL (output) {
  MATCH (output)<-[:PREDICTS]-(:Prediction:Synsight)-[b:BECAUSE]->(f:Feature:Synsight)
  WITH f, count(*) AS uses, round(sum(b.contribution), 6) AS total ORDER BY f.column
  RETURN collect(f.key) AS features, collect(uses) AS uses, collect(total) AS contributions
}
CALL (output) {
  MATCH (output)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false})
  WITH p, head(COLLECT {
    MATCH (p)-[b:BECAUSE]->(f:Feature:Synsight) WHERE b.contribution > 0
    RETURN f.key ORDER BY b.contribution DESC, f.column LIMIT 1
  }) AS culprit ORDER BY p.key
  RETURN collect(p.key) AS errors, collect(coalesce(culprit, '')) AS culprits,
         collect(toInteger(1e4 * p.confidence)) AS error_confidences
}
CALL (output) {
  MATCH (output)<-[:PREDICTS]-(p:Prediction:Synsight)
  WITH p ORDER BY p.key
  RETURN count(p) AS predictions, collect(substring(p.key, size($scope))) AS images,
         collect(toInteger(1e4 * p.confidence)) AS confidences
}
FOREACH (_ IN CASE WHEN predictions = 0 THEN [1] END | DETACH DELETE old)
WITH * WHERE predictions > 0
MERGE (s:Synsight {key: $scope + 'summary/' + substring(output.key, size($model) + 7)})
SET s:Summary, s += {
  name: output.name, predictions: predictions, images: images, confidences: confidences,
  features: features, uses: uses, contributions: contributions,
  errors: errors, culprits: culprits, error_confidences: error_confidences
}
MERGE (s)-[:SUMMARISES {source: 'explain'}]->(output)
