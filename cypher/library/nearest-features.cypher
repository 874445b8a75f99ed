// The features nearest to a concept in a model's aligned space, even if none is named after it.
// $model: aligned model
// $concept: concept
// $limit: count = 10
// If empty: That is not in the aligned space of this model; try a more general concept, or another feature.
MATCH (m:Model {name: $model}) WHERE m:Synsight
UNWIND $concept AS wanted
CALL (wanted) {
  MATCH (root:Synsight) WHERE root.key IN ['synset/' + wanted, 'term' + wanted] AND root:Concept RETURN root
  UNION MATCH (root:Concept {name: wanted}) WHERE root:Synset:Synsight RETURN root
}
UNWIND [root] + [(root)<-[:MEANS]-(term:Term:Synsight) | term] AS start
WITH m, start[m.aligned_embedding] AS vector WHERE any(x IN vector WHERE x <> 0)
WITH * LIMIT 1
CALL db.index.vector.queryNodes(m.aligned_embedding + '_Feature', 2 * $limit + 20, vector) YIELD node AS f, score
WITH * WHERE f:Synsight
RETURN substring(f.key, size(m.key) + 8) AS feature, f.name AS name, score
ORDER BY score DESC, feature LIMIT $limit
