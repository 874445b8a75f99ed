// Wrong predictions, grouped by the concept behind the strongest reason of each.
// $model: model
// $dataset: dataset = null
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
OPTIONAL MATCH (d:Dataset {name: $dataset}) WHERE d:Synsight
WITH m, 'prediction/' + substring(m.key, 6) + d.key AS scope
MATCH (m)<-[:OF]-(output:Output:Synsight)
OPTIONAL MATCH (output)<-[:SUMMARISES]-(s:Summary:Synsight)
WHERE s.predictions = COUNT { (output)<-[:PREDICTS]-() }
// An output whose summary is missing or behind is counted here and now.
CALL (output, s) {
  UNWIND [[s.errors, s.culprits]] AS lists
  UNWIND range(0, coalesce(size(lists[0]), 0) - 1) AS i
  RETURN lists[0][i] AS error, lists[1][i] AS culprit
  UNION ALL
  UNWIND CASE WHEN s IS NULL THEN [output] END AS behind
  MATCH (behind)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false})
  RETURN p.key AS error, coalesce(head(COLLECT {
    MATCH (p)-[b:BECAUSE]->(f:Feature:Synsight) WHERE b.contribution > 0
    RETURN f.key ORDER BY b.contribution DESC, f.column LIMIT 1
  }), '') AS culprit
}
WITH * WHERE $dataset IS NULL OR error STARTS WITH scope
WITH culprit, collect(output) AS answers
OPTIONAL MATCH (f:Synsight {key: culprit})
WITH f, answers, head(COLLECT {
  MATCH (f)-[d:DETECTS]->(c:Concept:Synsight) WHERE d.verified OR d.images IS NULL // not one that failed its test
  RETURN c ORDER BY f.name STARTS WITH c.name DESC, d.auc DESC, c.id LIMIT 1
}) AS c
WITH coalesce(c.name, f.name) AS name, c.id AS concept, sum(size(answers)) AS errors, count(f) AS features,
     collect(answers) AS answers
WITH sum(errors) AS total,
     collect({name: name, concept: concept, errors: errors, features: features, answers: answers}) AS groups
UNWIND groups AS g
WITH g, total ORDER BY g.errors DESC, g.name, g.concept LIMIT $limit
RETURN g.name AS name, g.concept AS concept, g.errors AS errors, toFloat(g.errors) / total AS share,
       g.features AS features,
       COLLECT {
         UNWIND g.answers AS each
         UNWIND each AS answer
         WITH answer, count(*) AS times
         RETURN answer.name ORDER BY times DESC, answer.index LIMIT 3
       } AS predicted
