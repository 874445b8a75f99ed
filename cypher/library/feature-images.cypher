// The explained photographs in which a feature fires most, among those that have it as a reason.
// $model: model
// $feature: feature
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
MATCH (m)<-[:OF]-(f:Feature:Synsight)
WHERE $feature IN [f.key, substring(f.key, size(m.key) + 8), f.index, f.name]
MATCH (f)<-[b:BECAUSE]-(p:Prediction:Synsight)
WITH b, p ORDER BY b.activation DESC LIMIT $limit
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight)
RETURN image.path AS image, d.name AS dataset, b.activation AS activation, p.name AS prediction,
       b.contribution AS contribution
ORDER BY activation DESC, image
