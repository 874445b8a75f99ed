// A model's classes with their recall and precision, the most missed first.
// $model: model
// $dataset: dataset = null
// $limit: count = 20
MATCH (m:Model:Synsight {name: $model})
WITH COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight) RETURN o ORDER BY o.index } AS outputs
UNWIND outputs AS answer
OPTIONAL MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight)
WHERE $dataset IS NULL OR EXISTS { (p)-[:ABOUT]->()-[:IN]->(:Dataset:Synsight {name: $dataset}) }
// Each cell of the confusion matrix counts for the class that was predicted, and for the true one.
WITH answer, outputs[p.truth] AS truth, count(p) AS n
UNWIND CASE WHEN truth <> answer THEN [answer, truth] ELSE [answer] END AS output
WITH output, sum(CASE output WHEN truth THEN n END) AS labelled, sum(CASE output WHEN answer THEN n END) AS predicted,
     sum(CASE WHEN output = answer AND truth IS NOT NULL THEN n END) AS judged,
     sum(CASE truth WHEN answer THEN n END) AS right
ORDER BY labelled - right DESC, predicted DESC, output.index LIMIT toInteger($limit)
RETURN output.name AS class, head([(output)-[:MEANS]->(c:Concept:Synsight) | c.id]) AS concept, labelled, predicted,
       toFloat(right) / nullIf(labelled, 0) AS recall, toFloat(right) / nullIf(judged, 0) AS precision
