// For each feature, the concept that it is named after, and that concept's ancestors, nearest first.
UNWIND $keys AS key
MATCH (f:Synsight {key: key})
CALL (f) {
  MATCH (f)-[d:DETECTS]->(c:Concept) WHERE d.verified OR d.images IS NULL
  RETURN c, d ORDER BY f.name STARTS WITH c.name DESC, d.auc DESC, c.id LIMIT 1
}
CALL (c) {
  OPTIONAL MATCH path = (c:Synset)-[:IS_A*]->(top:Synset) WHERE NOT (top)-[:IS_A]->()
  WITH [n IN tail(nodes(path)) | n.name] AS names
  RETURN names ORDER BY size(names), names LIMIT 1
}
RETURN key, c.id AS concept, d.verified AS verified, coalesce(names, []) AS hierarchy
