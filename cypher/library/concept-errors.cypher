// The wrong predictions whose strongest reason is a concept or any kind of it, the surest first.
// $model: model
// $concept: concept
// $dataset: dataset = null
// $limit: count = 20
UNWIND $concept AS wanted
CALL (wanted) {
  MATCH (root:Synsight) WHERE root.key IN ['synset/' + wanted, 'term' + wanted] AND root:Concept RETURN root
  UNION MATCH (root:Concept {name: wanted}) WHERE root:Synset:Synsight RETURN root
}
MATCH down = (root)<-[:IS_A*0..]-(kind) WHERE all(n IN nodes(down) WHERE n:Concept:Synsight)
WITH DISTINCT kind
UNWIND [kind] + [(kind)<-[:MEANS]-(term:Term:Synsight) | term] AS c
MATCH (c)<-[d:DETECTS]-(f:Feature:Synsight) WHERE d.verified OR d.images IS NULL // not one that failed its test
WITH collect(DISTINCT f.key) AS suspects
MATCH (m:Model {name: $model}) WHERE m:Synsight
OPTIONAL MATCH (d:Dataset {name: $dataset}) WHERE d:Synsight
WITH suspects, m, 'prediction/' + substring(m.key, 6) + d.key AS scope
MATCH (m)<-[:OF]-(output:Output:Synsight)
OPTIONAL MATCH (output)<-[:SUMMARISES]-(s:Summary:Synsight)
WHERE s.predictions = COUNT { (output)<-[:PREDICTS]-() }
// An output whose summary is missing or behind is counted here and now.
CALL (output, s) {
  UNWIND [[s.errors, s.culprits, s.error_confidences]] AS lists
  UNWIND range(0, coalesce(size(lists[0]), 0) - 1) AS i
  RETURN lists[0][i] AS error, lists[1][i] AS culprit, lists[2][i] AS confidence
  UNION ALL
  UNWIND CASE WHEN s IS NULL THEN [output] END AS behind
  MATCH (behind)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false})
  RETURN p.key AS error, coalesce(head(COLLECT {
    MATCH (p)-[b:BECAUSE]->(f:Feature:Synsight) WHERE b.contribution > 0
    RETURN f.key ORDER BY b.contribution DESC, f.column LIMIT 1
  }), '') AS culprit, toInteger(1e4 * p.confidence) AS confidence
}
WITH * WHERE culprit IN suspects AND ($dataset IS NULL OR error STARTS WITH scope)
WITH m, error, culprit, confidence ORDER BY confidence DESC, error LIMIT $limit
WITH m, collect([error, culprit]) AS found
WITH found, COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight) RETURN o ORDER BY o.index } AS outputs
UNWIND found AS each
MATCH (f:Synsight {key: each[1]})
MATCH (p:Synsight {key: each[0]})-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight)
RETURN image.path AS image, d.name AS dataset, outputs[p.truth].name AS label, p.name AS prediction,
       p.confidence AS confidence, f.name AS reason
ORDER BY confidence DESC, image
