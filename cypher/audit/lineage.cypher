// These concepts, their parts, and all above either. A term has no lineage, as ConceptNet's IsA is loose.
UNWIND $keys AS key
MATCH (start:Synsight {key: key})
CALL (start) {
  RETURN start AS c
  UNION
  MATCH (start:!Term)-[:IS_A*0..]->(c:Synset) RETURN c
}
WITH DISTINCT c AS whole
UNWIND [whole] + [(whole)-[:HAS_PART*1..2]->(part:Synset) | part] AS each
WITH DISTINCT each
CALL (each) {
  RETURN each AS c
  UNION
  MATCH (each:Synset)-[:IS_A*]->(c:Synset) RETURN c
}
WITH DISTINCT c WHERE c.id IS NOT NULL
RETURN collect([
  c.id, coalesce(c.name, c.id), coalesce(c.lemmas, []), coalesce(c.gloss, ''),
  [(c)-[:IS_A]->(parent:Synset) WHERE parent.id IS NOT NULL | parent.id],
  [(c)-[:HAS_PART]->(part:Synset) WHERE part.id IS NOT NULL | part.id]
]) AS rows
