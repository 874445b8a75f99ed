// The concepts nearest to a feature, a class or a concept, in a model's aligned space.
// Give one of: feature, class, concept
// $model: aligned model
// $feature: feature = null
// $class: class = null
// $concept: concept = null
// $limit: count = 10
// If empty: That is not in the aligned space of this model; try a more general concept, or another feature.
MATCH (m:Model {name: $model}) WHERE m:Synsight
CALL (m) {
  MATCH (m)<-[:OF]-(f:Feature:Synsight)
  WHERE $feature IN [f.key, substring(f.key, size(m.key) + 8), f.index, f.name]
  RETURN f AS start
  UNION
  MATCH (m)<-[:OF]-(output:Output:Synsight) WHERE $class IN [output.key, output.name]
  RETURN output AS start
  UNION
  UNWIND $concept AS wanted
  CALL (wanted) {
    MATCH (root:Synsight) WHERE root.key IN ['synset/' + wanted, 'term' + wanted] AND root:Concept RETURN root
    UNION MATCH (root:Concept {name: wanted}) WHERE root:Synset:Synsight RETURN root
  }
  UNWIND [root] + [(root)<-[:MEANS]-(term:Term:Synsight) | term] AS start
  RETURN start
}
WITH m, start, start[m.aligned_embedding] AS vector WHERE any(x IN vector WHERE x <> 0)
WITH * LIMIT 1
CALL db.index.vector.queryNodes(m.aligned_embedding + '_Concept', 2 * $limit + 20, vector) YIELD node, score
WITH * WHERE node <> start AND node:Synsight
RETURN node.name AS name, node.id AS concept, score, node.gloss AS gloss
ORDER BY score DESC, concept LIMIT $limit
