// Why a model gave its answer for a photograph: the reasons for it, then those against.
// $model: model
// $image: image
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
CALL () {
  MATCH (image:Synsight {key: $image}) WHERE image:Image RETURN image
  UNION MATCH (image:Image {name: $image}) WHERE image:Synsight RETURN image
}
MATCH (image)<-[:ABOUT]-(p:Prediction:Synsight {model: $model})
MATCH (p)-[b:BECAUSE]->(f:Feature:Synsight)
WITH m, image, p, b, f ORDER BY abs(b.contribution) DESC, f.column LIMIT $limit
WITH m, image, p, b, f, head(COLLECT {
  MATCH (f)-[d:DETECTS]->(c:Concept:Synsight) WHERE d.verified OR d.images IS NULL // not one that failed its test
  RETURN c ORDER BY f.name STARTS WITH c.name DESC, d.auc DESC, c.id LIMIT 1
}) AS concept
RETURN image.name AS image, p.name AS prediction, p.confidence AS confidence,
       substring(f.key, size(m.key) + 8) AS feature, f.name AS name, concept.id AS concept,
       b.activation AS activation, b.contribution AS contribution
ORDER BY contribution DESC, feature
