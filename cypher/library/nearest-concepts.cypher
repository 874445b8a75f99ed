// The concepts nearest to a feature, a class or a concept, in a model's aligned space.
// Give one of: feature, class, concept
// $model: aligned model
// $feature: feature = null
// $class: class = null
// $concept: concept = null
// $limit: count = 10
// If empty: That is not in the aligned space of this model; try a more general concept, or another feature.
MATCH (m:Model:Synsight {name: $model})
CALL (m) {
  MATCH (m)<-[:OF]-(f:Feature:Synsight) WHERE $feature IN [f.key, f.id, f.index, f.name] RETURN f AS start
  UNION MATCH (m)<-[:OF]-(o:Output:Synsight) WHERE $class IN [o.key, o.name] RETURN o AS start
  UNION UNWIND $concept AS wanted
  MATCH (root:Concept:Synsight) WHERE root.id = wanted OR root.name = wanted AND root:Synset
  MATCH (root)<-[:MEANS*0..1]-(start:Concept:Synsight) RETURN start
}
WITH m, start, start[m.aligned_embedding] AS vector WHERE any(x IN vector WHERE x <> 0)
WITH * LIMIT 1
CALL db.index.vector.queryNodes(m.aligned_embedding + '_Concept', 2 * toInteger($limit) + 20, vector) YIELD node, score
WITH * WHERE node <> start AND node:Synsight
RETURN node.name AS name, node.id AS concept, score, node.gloss AS gloss
ORDER BY score DESC, concept LIMIT toInteger($limit)
