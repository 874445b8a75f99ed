// The surest wrong answers for images of these classes.
MATCH (m:Model:Synsight {name: $model}) WHERE $classes <> []
WITH COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight) RETURN o ORDER BY o.index } AS outputs
UNWIND outputs AS answer
MATCH (answer)<-[:PREDICTS]-(p:Prediction:Synsight {correct: false}) WHERE p.truth IN $classes
WITH p, outputs[p.truth].name AS label ORDER BY p.confidence DESC LIMIT $limit
MATCH (p)-[:ABOUT]->(image:Image:Synsight)
RETURN image.key AS key, image.name AS name, p.name AS answer, p.confidence AS confidence, label, true AS wrong
