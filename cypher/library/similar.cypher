// The explained images that a model finds most like one, by the cosine of their activations.
// $model: model
// $image: image
// $limit: count = 10
MATCH (m:Model:Synsight {name: $model})
MATCH (image:Image:Synsight) WHERE image.key = $image OR image.name = $image
// A name that fits several explained images gives no rows.
WITH m, collect(CASE WHEN image[m.embedding] IS NOT NULL THEN image END) AS found WHERE size(found) = 1
WITH m, found[0] AS image, found[0][m.embedding] AS vector WHERE any(x IN vector WHERE x <> 0)
// The index is approximate, so more are asked for and then measured exactly.
CALL db.index.vector.queryNodes(m.embedding + '_Image', 2 * toInteger($limit) + 20, vector) YIELD node AS near
WITH * WHERE near <> image AND near:Synsight
WITH near, 2 * vector.similarity.cosine(vector, near[m.embedding]) - 1 AS similarity
ORDER BY similarity DESC, near.key LIMIT toInteger($limit)
MATCH (p:Prediction:Synsight {model: $model})-[:ABOUT]->(near)-[:IN]->(d:Dataset:Synsight)
RETURN near.path AS image, d.name AS dataset, similarity, p.name AS prediction, p.label AS label
ORDER BY similarity DESC, image
