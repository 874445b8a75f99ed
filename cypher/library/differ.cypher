// The photographs on which two models differ, the first model's surest first.
// $model: model
// $other: model
// $dataset: dataset = null
// $limit: count = 20
MATCH (m:Model {name: $model}), (n:Model {name: $other}) WHERE m:Synsight AND n:Synsight
OPTIONAL MATCH (only:Dataset {name: $dataset}) WHERE only:Synsight
UNWIND CASE WHEN m <> n THEN [m, n] END AS each
MATCH (each)<-[:OF]-(output:Output:Synsight)
OPTIONAL MATCH (output)<-[:SUMMARISES]-(s:Summary:Synsight)
WHERE s.predictions = COUNT { (output)<-[:PREDICTS]-() }
// An output whose summary is missing or behind is listed here and now.
CALL (each, output, s) {
  UNWIND CASE WHEN s IS NULL THEN [output] END AS behind
  MATCH (behind)<-[:PREDICTS]-(p:Prediction:Synsight)
  RETURN collect(substring(p.key, size(each.key) + 5)) AS images,
         collect(toInteger(1e4 * p.confidence)) AS confidences
}
// Pair the outputs by name, and keep the images that the second model has explained, and given to another.
WITH m, n, only, toLower(replace(output.name, '_', ' ')) AS name, collect({
  model: each, output: output, summary: s, images: coalesce(s.images, images), confidences: confidences
}) AS namesakes
WITH m, n, only, collect(namesakes) AS groups
WITH *, COLLECT {
  UNWIND groups AS namesakes UNWIND [b IN namesakes WHERE b.model = n] AS b UNWIND b.images AS key RETURN key
} AS explained
UNWIND groups AS namesakes
UNWIND [a IN namesakes WHERE a.model = m] AS a
WITH m, n, only, explained, a, a.output AS ours, a.images AS images,
     head([b IN namesakes WHERE b.model = n AND coalesce(b.output.wnid = a.output.wnid, true) | b.images]) AS same
WHERE same IS NULL OR images <> same
WITH *, [key IN coalesce(same, []) | key] AS agreed, coalesce(a.summary.confidences, a.confidences) AS confidences
UNWIND [i IN range(0, size(images) - 1) WHERE NOT images[i] IN agreed AND images[i] IN explained] AS i
WITH m, n, only, ours, images[i] AS key, confidences[i] AS confidence
WHERE $dataset IS NULL OR key STARTS WITH only.key
// Sorted first, so that the search ends at the limit.
WITH * ORDER BY confidence DESC, key
MATCH (q:Synsight {key: 'prediction/' + substring(n.key, 6) + key})
// Two scenes can share a synset, so a shared one joins two classes only if one is a network's.
WITH * WHERE q:Prediction
  AND NOT ('network' IN [m.kind, n.kind] AND EXISTS { (q)-[:PREDICTS]->()-[:MEANS]->()<-[:MEANS]-(ours) })
WITH * LIMIT $limit
MATCH (p:Synsight {key: 'prediction/' + substring(m.key, 6) + key})
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight)
RETURN image.path AS image, d.name AS dataset, p.label AS label, p.name AS prediction,
       p.confidence AS confidence, q.name AS other_prediction, q.confidence AS other_confidence,
       CASE WHEN p.correct THEN p.model WHEN q.correct THEN q.model END AS right
ORDER BY confidence DESC, image
