// A model's classes with their recall and precision, the most missed first.
// $model: model
// $dataset: dataset = null
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
OPTIONAL MATCH (d:Dataset {name: $dataset}) WHERE d:Synsight
WITH m, 'prediction/' + substring(m.key, 6) + d.key AS scope
WITH scope, COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight) RETURN o ORDER BY o.index } AS outputs
UNWIND outputs AS answer
OPTIONAL MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight) WHERE ($dataset IS NULL OR p.key STARTS WITH scope)
WITH answer, outputs[p.truth] AS truth, count(p) AS n
// Each cell of the confusion matrix counts once for its row and once for its column.
UNWIND CASE WHEN truth IS NULL THEN [[answer, 0, n, 0, 0]]
            WHEN truth = answer THEN [[answer, n, n, n, n]]
            ELSE [[answer, 0, n, n, 0], [truth, n, 0, 0, 0]] END AS cell
WITH cell[0] AS output, sum(cell[1]) AS labelled, sum(cell[2]) AS predicted, sum(cell[3]) AS judged,
     sum(cell[4]) AS right
ORDER BY labelled - right DESC, predicted DESC, output.index LIMIT $limit
RETURN output.name AS class, head([(output)-[:MEANS]->(c:Concept:Synsight) | c.id]) AS concept, labelled, predicted,
       CASE WHEN labelled > 0 THEN toFloat(right) / labelled END AS recall,
       CASE WHEN judged > 0 THEN toFloat(right) / judged END AS precision
