// Why a photograph got its answer and not another class: the features that put the answer ahead, or behind.
// $model: weighted model
// $image: image
// $class: class
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
CALL () {
  MATCH (image:Synsight {key: $image}) WHERE image:Image RETURN image
  UNION MATCH (image:Image {name: $image}) WHERE image:Synsight RETURN image
}
MATCH (image)<-[:ABOUT]-(:Prediction:Synsight {model: $model})-[:PREDICTS]->(answer:Output:Synsight)
MATCH (m)<-[:OF]-(output:Output:Synsight) WHERE $class IN [output.key, output.name]
// An image's embedding is its activations, and an output's is its weights.
CALL (m, image, answer, output) {
  UNWIND [[image[m.embedding], answer[m.embedding], output[m.embedding]]] AS vectors
  MATCH (m)<-[:OF]-(f:Feature:Synsight)
  WITH f, vectors[0][f.column] AS activation, vectors[1][f.column] AS ours, vectors[2][f.column] AS theirs
  WITH *, activation * (ours - theirs) AS lead WHERE lead <> 0
  RETURN f, activation, ours, theirs, lead ORDER BY abs(lead) DESC, f.column LIMIT $limit
}
RETURN answer.name AS prediction, output.name AS other, substring(f.key, size(m.key) + 8) AS feature,
       f.name AS name, activation, ours AS weight, theirs AS other_weight, lead
ORDER BY lead DESC, feature
