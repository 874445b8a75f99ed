// Why a model gave its answer for an image: the regions, or else features, for it and then against.
// $model: model
// $image: image
// $limit: count = 20
// A name may fit several images. Their rows stay apart, each under its key.
MATCH (image:Image:Synsight) WHERE image.key = $image OR image.name = $image
MATCH (image)<-[:ABOUT]-(p:Prediction:Synsight {model: $model})
WITH image, p, EXISTS { (p)-[:RELIES_ON {source: 'explain'}]->() } AS by_region
MATCH (p)-[r:RELIES_ON|BECAUSE {source: 'explain'}]->(reason:Synsight&(Concept|Feature))
WHERE by_region = reason:Concept
WITH * ORDER BY abs(r.contribution) DESC, reason.column LIMIT toInteger($limit)
// A region's edge ends at its concept, and a feature is one step from its own.
OPTIONAL MATCH (reason)-[:DETECTS {rank: 1}]->{0,1}(c:Concept:Synsight)
WITH *, COUNT { (:Image:Synsight {name: $image})<-[:ABOUT]-(:Prediction:Synsight {model: $model}) } AS namesakes
RETURN CASE WHEN namesakes > 1 THEN image.key ELSE image.name END AS image,
       p.name AS prediction, p.confidence AS confidence,
       CASE WHEN reason:Feature THEN reason.id END AS feature, coalesce(r.name, reason.name) AS name,
       c.id AS concept, r.activation AS activation, r.contribution AS contribution, r.lead AS lead
ORDER BY image, contribution DESC, feature
