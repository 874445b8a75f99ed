// The images on which two models differ, the first model's surest first.
// $model: model
// $other: model
// $dataset: dataset = null
// $limit: count = 20
// Needs: predictions
MATCH (:Model:Synsight {name: $model})<-[:OF]-(ours:Output:Synsight)<-[:PREDICTS]-(p:Prediction:Synsight)
MATCH (p)-[:ABOUT]->(:Image:Synsight)<-[:ABOUT]-(q:Prediction:Synsight {model: $other})-[:PREDICTS]->(theirs)
WITH ours, theirs, collect([p, q]) AS pairs WHERE theirs:Output:Synsight
// Two outputs are one class if they have one name, or if no other output of either model has their concept.
WITH pairs, toLower(replace(ours.name, '_', ' ')) = toLower(replace(theirs.name, '_', ' '))
  AND coalesce(ours.wnid = theirs.wnid, true) OR EXISTS {
    (ours)-[a:MEANS]->(c)<-[b:MEANS]-(theirs) WHERE all(link IN [a, b] WHERE coalesce(link.confidence, 1) >= 0.6)
    AND COUNT { (c)<-[:MEANS]-(:Output:Synsight)-[:OF]->(m:Model:Synsight) WHERE m.name IN [$model, $other] } = 2
  } AS same
UNWIND pairs AS pair WITH same, pair[0] AS p, pair[1] AS q
// Two multi-label models agree if they have the same positives.
WHERE NOT coalesce(size(p.positives) = size(q.positives) AND all(x IN p.positives WHERE x IN q.positives), same)
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight) WHERE $dataset IS NULL OR d.name = $dataset
RETURN image.path AS image, d.name AS dataset, p.label AS label, coalesce(p.positives, p.name) AS prediction,
       p.confidence AS confidence, coalesce(q.positives, q.name) AS other_prediction, q.confidence AS other_confidence,
       CASE WHEN p.correct THEN p.model WHEN q.correct THEN q.model END AS right
ORDER BY confidence DESC, image LIMIT toInteger($limit)
