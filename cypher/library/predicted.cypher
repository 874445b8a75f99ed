// The images that a model takes for a concept or any kind of it, the surest first.
// $model: model
// $concept: concept
// $dataset: dataset = null
// $limit: count = 20
// Needs: predictions
UNWIND $concept AS wanted
MATCH (root:Concept:Synsight) WHERE root.id = wanted OR root.name = wanted AND root:Synset
MATCH (root)<-[:IS_A*0..]-(kind:Concept:Synsight)
WITH DISTINCT kind
MATCH (kind)<-[:MEANS]-(output:Output:Synsight)-[:OF]->(m:Model:Synsight {name: $model})
WITH m, collect(output) AS outputs, collect(output.name) AS names
MATCH (m)<-[:OF]-(answer:Output:Synsight)
WITH answer, names, answer IN outputs AS wanted
MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight)
// A multi-label model's answer is its list of positives.
WITH p WHERE coalesce(any(name IN p.positives WHERE name IN names), wanted)
WITH p ORDER BY p.confidence DESC
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight) WHERE $dataset IS NULL OR d.name = $dataset
RETURN image.path AS image, d.name AS dataset, coalesce(p.positives, p.name) AS prediction,
       p.confidence AS confidence, p.correct AS correct LIMIT toInteger($limit)
