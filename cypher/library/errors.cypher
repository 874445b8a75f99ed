// Wrong predictions, grouped by the region that most misled each, or else by its strongest feature's concept.
// $model: model
// $dataset: dataset = null
// $limit: count = 20
// Needs: labelled predictions
MATCH (:Model:Synsight {name: $model})<-[:OF]-(answer:Output:Synsight)
MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false})
WHERE $dataset IS NULL OR EXISTS { (p)-[:ABOUT]->()-[:IN]->(:Dataset:Synsight {name: $dataset}) }
// A region's lead is what it adds to the answer, less what it adds to the true class.
OPTIONAL CALL (p) { MATCH (p)-[r:RELIES_ON|BECAUSE]->(f)
  WITH *, CASE type(r) WHEN 'BECAUSE' THEN r.contribution ELSE r.lead END AS push ORDER BY type(r) DESC, push DESC, f
  WHERE r.source = 'explain' AND f:Synsight&(Concept|Feature) WITH * LIMIT 1 WHERE push > 0 RETURN f, r.name AS region }
WITH f, region, collect(answer) AS answers
OPTIONAL MATCH (f)-[:DETECTS {rank: 1}]->{0,1}(c:Synsight&(Concept|Class|Object|Output))
UNWIND answers AS answer
WITH coalesce(region, c.name, f.name, 'unnamed') AS name, c.id AS id, collect(answer) AS answers,
     count(DISTINCT CASE WHEN f:Feature THEN f END) AS features
WITH sum(size(answers)) AS total, collect({name: name, id: id, features: features, answers: answers}) AS groups
UNWIND groups AS g WITH g, total, size(g.answers) AS errors ORDER BY errors DESC, g.name, g.id LIMIT toInteger($limit)
RETURN g.name AS name, g.id AS concept, errors, toFloat(errors) / total AS share, g.features AS features, COLLECT {
  UNWIND g.answers AS answer WITH answer, count(*) AS n RETURN answer.name ORDER BY n DESC, answer.index LIMIT 3
} AS predicted
