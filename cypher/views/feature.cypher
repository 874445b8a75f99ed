// A feature, with its names and the classes that it speaks for and against.
MATCH (:Model:Synsight {name: $model})<-[:OF]-(f:Feature:Synsight {id: $feature})
RETURN f.key AS key, f.id AS id, f.name AS name, COLLECT {
  MATCH (f)-[d:DETECTS]->(c:Synsight)
  RETURN d {.rank, .status, .correlation, .auc, .share, key: c.key, name: c.name,
            concept: CASE WHEN c:Concept THEN c.id END}
  ORDER BY d.rank, c.name
} AS names, COLLECT {
  MATCH (f)-[s:SUPPORTS]->(o:Output:Synsight) WHERE s.weight IS NOT NULL
  RETURN o {.name, .index, weight: s.weight} ORDER BY abs(s.weight) DESC LIMIT 10
} AS classes
