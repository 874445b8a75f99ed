// The wrong predictions that `errors` puts down to a concept or any kind of it, the surest first.
// $model: model
// $concept: concept
// $dataset: dataset = null
// $limit: count = 20
// Needs: labelled predictions
UNWIND $concept AS wanted
MATCH (root:Concept:Synsight) WHERE root.id = wanted OR root.name = wanted AND root:Synset
MATCH (root)<-[:IS_A*0..]-(kind:Concept:Synsight) WITH DISTINCT kind
OPTIONAL MATCH (kind)<-[:MEANS*0..1]-(:Concept:Synsight)<-[d:DETECTS]-(f) WHERE d.rank IS NOT NULL OR d.status IS NULL
WITH collect(DISTINCT f) + collect(DISTINCT CASE WHEN EXISTS { (kind)<-[:RELIES_ON]-() } THEN kind END) AS suspects
MATCH (m:Model:Synsight {name: $model})
WITH suspects, COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight) RETURN o ORDER BY o.index } AS outputs
UNWIND outputs AS answer MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false})
WITH suspects, p, outputs[p.truth] AS truth ORDER BY p.confidence DESC, p.key
CALL (p) { MATCH (p)-[r:RELIES_ON|BECAUSE {source: 'explain'}]->(f:Synsight&(Concept|Feature))
  WITH *, coalesce(r.lead, r.contribution) AS push ORDER BY f:Feature, push DESC, f LIMIT 1 WHERE push > 0
  RETURN f, coalesce(r.name, f.name) AS reason }
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight)
WHERE f IN suspects AND ($dataset IS NULL OR d.name = $dataset)
RETURN image.path AS image, d.name AS dataset, truth.name AS label, p.name AS prediction,
       p.confidence AS confidence, reason LIMIT toInteger($limit)
