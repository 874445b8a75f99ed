// Each meaning of a feature, with the images that show it.
// $model: model
// $feature: feature
MATCH (:Model:Synsight {name: $model})<-[:OF]-(f:Feature:Synsight) WHERE $feature IN [f.key, f.id, f.index, f.name]
MATCH (f)-[d:DETECTS]->(c:Synsight&(Concept|Class|Object|Output)) WHERE d.rank IS NOT NULL
OPTIONAL MATCH (f)-[r:FIRES_ON {meaning: c.key}]->(image:Image:Synsight)-[:IN]->(dataset:Dataset:Synsight)
RETURN f.id AS feature, c.name AS name, c.id AS concept, d.status AS status, d.share AS share,
       image.path AS image, dataset.name AS dataset, r.activation AS activation, r.x AS x, r.y AS y
ORDER BY f.column, d.rank, activation DESC, image
