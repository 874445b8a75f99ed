// For each feature, the concept that it is named after, and that concept's ancestors, nearest first.
UNWIND $keys AS key
MATCH (:Synsight {key: key})-[d:DETECTS {rank: 1}]->(c:Concept)
CALL (c) {
  OPTIONAL MATCH path = (c:!Term)-[:IS_A*]->(top:Synset) WHERE NOT (top)-[:IS_A]->()
  WITH [n IN tail(nodes(path)) | n.name] AS names
  RETURN names ORDER BY size(names), names LIMIT 1
}
RETURN key, c.id AS concept, d.verified AS verified, coalesce(names, []) AS hierarchy
