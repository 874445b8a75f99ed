// The photographs on which two models differ, the first model's surest first.
// $model: model
// $other: model
// $dataset: dataset = null
// $limit: count = 20
OPTIONAL MATCH (d:Dataset {name: $dataset}) WHERE d:Synsight
WITH coalesce(d.key, '') AS only
UNWIND [$model, $other] AS name
MATCH (m:Model {name: name}) WHERE m:Synsight
WITH only, m, 'prediction/' + substring(m.key, 6) AS scope
MATCH (m)<-[:OF]-(output:Output:Synsight)
OPTIONAL MATCH (output)<-[:SUMMARISES]-(s:Summary:Synsight)
WHERE s.predictions = COUNT { (output)<-[:PREDICTS]-() }
// An output whose summary is missing or behind is listed here and now.
CALL (output, s, scope) {
  UNWIND CASE WHEN s IS NULL THEN [output] END AS behind
  MATCH (behind)<-[:PREDICTS]-(p:Prediction:Synsight)
  RETURN collect(substring(p.key, size(scope))) AS images, collect(p.confidence) AS confidences
}
WITH only, coalesce(s.images, images) AS images, coalesce(s.confidences, confidences) AS confidences,
     {output: output, name: toLower(replace(output.name, '_', ' ')), wnid: output.wnid, scope: scope,
      network: m.kind = 'network'} AS answer
UNWIND range(0, size(images) - 1) AS i
WITH images[i] AS key, [answer, confidences[i]] AS said WHERE key STARTS WITH only
WITH key, collect(said) AS both // in the order of the models
WITH key, both[0][0] AS ours, both[1][0] AS theirs, both[0][1] AS confidence
WHERE coalesce(ours.wnid <> theirs.wnid, ours.name <> theirs.name)
// Sorted first, so that the search ends at the limit.
WITH * ORDER BY confidence DESC, key
WITH key, ours, theirs, ours.output AS a, theirs.output AS b
// Two scenes can share a synset, so a shared one joins two classes only if one is a network's.
WHERE NOT ((ours.network OR theirs.network) AND EXISTS { (a)-[:MEANS]->()<-[:MEANS]-(b) })
WITH * LIMIT $limit
MATCH (p:Synsight {key: ours.scope + key}), (q:Synsight {key: theirs.scope + key})
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight)
RETURN image.path AS image, d.name AS dataset, p.label AS label, p.name AS prediction, p.confidence AS confidence,
       q.name AS other_prediction, q.confidence AS other_confidence,
       CASE WHEN p.correct THEN p.model WHEN q.correct THEN q.model END AS right
ORDER BY confidence DESC, image
