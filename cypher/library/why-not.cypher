// Why an image got its answer and not another class: the features that put the answer ahead, or behind.
// $model: weighted model
// $image: image
// $class: class
// $limit: count = 20
MATCH (image:Image:Synsight) WHERE image.key = $image OR image.name = $image
MATCH (image)<-[:ABOUT]-(:Prediction:Synsight {model: $model})-[:PREDICTS]->(answer:Output:Synsight)
// A name that fits several explained images gives no rows.
WITH collect([image, answer]) AS found WHERE size(found) = 1 WITH found[0][0] AS image, found[0][1] AS answer
MATCH (answer)-[:OF]->(m:Model:Synsight)
MATCH (m)<-[:OF]-(output:Output:Synsight) WHERE $class IN [output.key, output.name]
// An image's embedding is its activations, and an output's is its weights.
WITH m, answer, output, image[m.embedding] AS x, answer[m.embedding] AS ours, output[m.embedding] AS theirs
MATCH (m)<-[:OF]-(f:Feature:Synsight)
WITH answer, output, f, x[f.column] AS activation, ours[f.column] AS weight, theirs[f.column] AS other_weight
WITH *, activation * (weight - other_weight) AS lead WHERE lead <> 0
WITH * ORDER BY abs(lead) DESC, f.column LIMIT toInteger($limit)
RETURN answer.name AS prediction, output.name AS other, f.id AS feature, f.name AS name,
       activation, weight, other_weight, lead
ORDER BY lead DESC, feature
