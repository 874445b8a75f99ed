// What tells two classes apart in any image: the features whose weights differ most.
// $model: weighted model
// $class: class
// $other: class
// $limit: count = 20
MATCH (m:Model:Synsight {name: $model})<-[:OF]-(output:Output:Synsight) WHERE $class IN [output.key, output.name]
MATCH (m)<-[:OF]-(rival:Output:Synsight) WHERE $other IN [rival.key, rival.name]
// An output's embedding is its weights.
WITH m, output, rival, output[m.embedding] AS weights, rival[m.embedding] AS other_weights
MATCH (m)<-[:OF]-(f:Feature:Synsight)
WITH output, rival, f, weights[f.column] AS ours, other_weights[f.column] AS theirs WHERE ours <> theirs
WITH * ORDER BY abs(ours - theirs) DESC, f.column LIMIT toInteger($limit)
RETURN f.id AS feature, f.name AS name, CASE WHEN ours > theirs THEN output.name ELSE rival.name END AS favours,
       ours AS weight, theirs AS other_weight
ORDER BY ours - theirs DESC, feature
