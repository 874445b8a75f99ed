// Labels that are probably wrong: errors surer than usual, which no failing slice or shortcut explains.
// $model: model
// $dataset: dataset = null
// $limit: count = 20
// Needs: labelled predictions
MATCH (m:Model:Synsight {name: $model})
WITH COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight) RETURN o ORDER BY o.index } AS outputs
UNWIND outputs AS answer
CALL (answer) {
  MATCH (answer)<-[:PREDICTS]-(right:Prediction:Synsight {correct: true}) RETURN avg(right.confidence) AS usual
}
MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false})
WHERE p.confidence >= coalesce(usual, 0.5) AND NOT coalesce(p.unfamiliar, false)
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight) WHERE $dataset IS NULL OR d.name = $dataset
WITH * WHERE NOT EXISTS { (image)<-[:SEEN_IN]-(:Slice:Synsight {model: $model}) }
AND NOT EXISTS { (p)-[:RELIES_ON]->()<-[:NAMES]-(:Finding:Synsight {shortcut: true})-[:CONCERNS]->(answer) }
RETURN image.path AS image, d.name AS dataset, image.split AS split, outputs[p.truth].name AS label,
       p.name AS prediction, p.confidence AS confidence, usual
ORDER BY confidence DESC, image LIMIT toInteger($limit)
