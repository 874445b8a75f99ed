// Wrong predictions, grouped by the concept behind the strongest region of each, or else its strongest feature.
// $model: model
// $dataset: dataset = null
// $limit: count = 20
// Needs: labelled predictions
MATCH (m:Model:Synsight {name: $model})<-[:OF]-(answer:Output:Synsight)
MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false})
WITH answer, p
MATCH (p)-[:ABOUT]->(:Image:Synsight)-[:IN]->(d:Dataset:Synsight) WHERE $dataset IS NULL OR d.name = $dataset
OPTIONAL CALL (p) { MATCH (p)-[r:RELIES_ON|BECAUSE {source: 'explain'}]->(f:Synsight&(Concept|Feature))
  WHERE r.contribution > 0 RETURN f, r.name AS region ORDER BY f:Feature, r.contribution DESC, f LIMIT 1 }
WITH f, region, collect(answer) AS answers
OPTIONAL MATCH (f)-[:DETECTS {rank: 1}]->{0,1}(c:Synsight&(Concept|Class|Object|Output))
UNWIND answers AS answer
WITH coalesce(region, c.name, f.name) AS name, c.id AS id, count(DISTINCT CASE WHEN f:Feature THEN f END) AS features,
     collect(answer) AS answers
WITH sum(size(answers)) AS total, collect({name: name, id: id, features: features, answers: answers}) AS groups
UNWIND groups AS g WITH g, total, size(g.answers) AS errors ORDER BY errors DESC, g.name, g.id LIMIT toInteger($limit)
RETURN g.name AS name, g.id AS concept, errors, toFloat(errors) / total AS share, g.features AS features, COLLECT {
  UNWIND g.answers AS answer WITH answer, count(*) AS n RETURN answer.name ORDER BY n DESC, answer.index LIMIT 3
} AS predicted
