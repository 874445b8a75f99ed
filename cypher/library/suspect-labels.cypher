// Labels that are probably wrong: the model is surer of another class than it usually is when right.
// $model: model
// $dataset: dataset = null
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
OPTIONAL MATCH (d:Dataset {name: $dataset}) WHERE d:Synsight
WITH m, 'prediction/' + substring(m.key, 6) + d.key AS scope
WITH scope, COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight) RETURN o ORDER BY o.index } AS outputs
UNWIND outputs AS answer
CALL (answer, scope) {
  MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight)
  WITH p, p.correct AS correct, p.confidence AS confidence
  WITH avg(CASE WHEN correct THEN confidence END) AS usual, collect(CASE WHEN NOT correct THEN p END) AS errors
  UNWIND errors AS p
  WITH p, usual WHERE p.confidence >= coalesce(usual, 0.5) AND NOT coalesce(p.unfamiliar, false)
    AND ($dataset IS NULL OR p.key STARTS WITH scope)
  RETURN p, usual
}
WITH p, usual, outputs[p.truth] AS truth ORDER BY p.confidence DESC LIMIT $limit
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight)
RETURN image.path AS image, d.name AS dataset, image.split AS split, truth.name AS label, p.name AS prediction,
       p.confidence AS confidence, usual
ORDER BY confidence DESC, image
