// Each feature of a model, with its names and the three classes that it speaks for most.
MATCH (:Model:Synsight {name: $model})<-[:OF]-(f:Feature:Synsight)
RETURN collect([f.column, COLLECT {
  MATCH (f)-[d:DETECTS]->(c:Synsight) WHERE d.rank IS NOT NULL OR d.status IS NULL
  RETURN d {.rank, .status, .correlation, .auc, name: c.name, concept: CASE WHEN c:Concept THEN c.id END}
  ORDER BY d.rank
}, COLLECT {
  MATCH (f)-[s:SUPPORTS]->(o:Output:Synsight) WHERE s.weight > 0
  RETURN o.index ORDER BY s.weight DESC, o.index LIMIT 3
}]) AS features
