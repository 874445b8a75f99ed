// The photographs on which two models differ, the first model's surest first.
// $model: model
// $other: model
// $dataset: dataset = null
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
OPTIONAL MATCH (d:Dataset {name: $dataset}) WHERE d:Synsight
WITH m, 'prediction/' + substring(m.key, 6) + d.key AS scope
MATCH (m)<-[:OF]-(ours:Output:Synsight)<-[:PREDICTS]-(p:Prediction:Synsight)
WHERE ($dataset IS NULL OR p.key STARTS WITH scope)
// Sorted first, so that the search ends at the limit.
WITH m, ours, p ORDER BY p.confidence DESC
CALL (m, ours, p) {
  MATCH (p)-[:ABOUT]->(image:Image:Synsight)<-[:ABOUT]-(q:Prediction:Synsight {model: $other})
  MATCH (q)-[:PREDICTS]->(theirs:Output:Synsight)
  // Two scenes can share a synset, so a shared one joins classes only where one is a network's.
  WITH * WHERE coalesce(ours.wnid <> theirs.wnid,
                        toLower(replace(ours.name, '_', ' ')) <> toLower(replace(theirs.name, '_', ' ')))
  WITH * WHERE NOT EXISTS {
    (ours)-[:MEANS]->()<-[:MEANS]-(theirs)-[:OF]->(other) WHERE 'network' IN [m.kind, other.kind]
  }
  RETURN image, q
}
WITH p, image, q LIMIT $limit
MATCH (image)-[:IN]->(d:Dataset:Synsight)
RETURN image.path AS image, d.name AS dataset, p.label AS label, p.name AS prediction, p.confidence AS confidence,
       q.name AS other_prediction, q.confidence AS other_confidence,
       CASE WHEN p.correct THEN p.model WHEN q.correct THEN q.model END AS right
ORDER BY confidence DESC, image
