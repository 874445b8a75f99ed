// Why a model gave its answer for an image, by feature: the reasons for it, then those against.
// $model: model
// $image: image
// $limit: count = 20
// A name may fit several images. Their rows stay apart, each under its key.
MATCH (image:Image:Synsight) WHERE image.key = $image OR image.name = $image
MATCH (image)<-[:ABOUT]-(p:Prediction:Synsight {model: $model})-[b:BECAUSE]->(f:Feature:Synsight)
WITH image, p, b, f ORDER BY abs(b.contribution) DESC, f.column LIMIT toInteger($limit)
OPTIONAL MATCH (f)-[:DETECTS {rank: 1}]->(c:Concept:Synsight)
WITH *, COUNT { (:Image:Synsight {name: $image})<-[:ABOUT]-(:Prediction:Synsight {model: $model}) } AS namesakes
RETURN CASE WHEN namesakes > 1 THEN image.key ELSE image.name END AS image,
       p.name AS prediction, p.confidence AS confidence, f.id AS feature, f.name AS name,
       c.id AS concept, b.activation AS activation, b.contribution AS contribution
ORDER BY image, contribution DESC, feature
