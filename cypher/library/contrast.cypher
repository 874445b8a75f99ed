// What tells two classes apart in any photograph: the features whose weights differ most.
// $model: weighted model
// $class: class
// $other: class
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
MATCH (m)<-[:OF]-(output:Output:Synsight) WHERE $class IN [output.key, output.name]
MATCH (m)<-[:OF]-(rival:Output:Synsight) WHERE $other IN [rival.key, rival.name]
CALL (m, output, rival) {
  UNWIND [[output[m.embedding], rival[m.embedding]]] AS vectors
  MATCH (m)<-[:OF]-(f:Feature:Synsight)
  WITH f, vectors[0][f.column] AS ours, vectors[1][f.column] AS theirs WHERE ours <> theirs
  RETURN f, ours, theirs ORDER BY abs(ours - theirs) DESC, f.column LIMIT $limit
}
RETURN substring(f.key, size(m.key) + 8) AS feature, f.name AS name,
       CASE WHEN ours > theirs THEN output.name ELSE rival.name END AS favours,
       ours AS weight, theirs AS other_weight
ORDER BY ours - theirs DESC, feature
