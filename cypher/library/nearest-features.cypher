// The features nearest to a concept in a model's aligned space, even if none is named after it.
// $model: aligned model
// $concept: concept
// $limit: count = 10
// If empty: That is not in the aligned space of this model; try a more general concept, or another feature.
MATCH (m:Model:Synsight {name: $model})
UNWIND $concept AS wanted
MATCH (root:Concept:Synsight) WHERE root.id = wanted OR root.name = wanted AND root:Synset
MATCH (root)<-[:MEANS*0..1]-(start:Concept:Synsight)
WITH m, start[m.aligned_embedding] AS vector WHERE any(x IN vector WHERE x <> 0)
WITH * LIMIT 1
CALL db.index.vector.queryNodes(m.aligned_embedding + '_Feature', 2 * toInteger($limit) + 20, vector)
YIELD node AS f, score WHERE f:Synsight
RETURN f.id AS feature, f.name AS name, score
ORDER BY score DESC, feature LIMIT toInteger($limit)
