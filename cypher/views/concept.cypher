// A concept, with its kinds and its parts.
MATCH (c:Concept:Synsight {id: $concept})
RETURN c.id AS id, c.name AS name, c.gloss AS gloss, coalesce(c.lemmas, []) AS lemmas, COLLECT {
  MATCH (c)<-[:IS_A]-(kind:Concept:Synsight)
  WITH kind ORDER BY COUNT { (kind)<-[:IS_A|DETECTS|SHOWS]-() } DESC, kind.name LIMIT $limit
  RETURN kind {.id, .name}
} AS kinds, COUNT { (c)<-[:IS_A]-(:Concept:Synsight) } AS kind_count, COLLECT {
  MATCH (c)-[:HAS_PART]->(part:Concept:Synsight) RETURN part {.id, .name} ORDER BY part.name LIMIT $limit
} AS has_parts
