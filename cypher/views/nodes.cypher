// What these keys name. An image that has a file, or a prediction about one, is shown as a tile.
UNWIND $keys AS key
MATCH (n:Synsight {key: key})
OPTIONAL MATCH (n)-[:ABOUT]->{0,1}(image:Image:Synsight) WHERE (n:Image OR n:Prediction) AND image.sha256 <> ''
RETURN key, labels(n) AS labels, n.name AS name, n.id AS id, n.index AS index,
       head([(n)-[:OF]->(m:Model) | m.name]) AS model,
       CASE WHEN n:Prediction THEN image {
         .key, .name, model: n.model, answer: n.name, confidence: n.confidence, wrong: coalesce(NOT n.correct, false),
         label: coalesce(head([(n)-[:PREDICTS]->()-[:OF]->(m) WHERE NOT n.correct | head([
           (m)<-[:OF]-(o:Output {index: n.truth}) | o.name])]), n.label)
       } ELSE image {.key, .name} END AS tile
