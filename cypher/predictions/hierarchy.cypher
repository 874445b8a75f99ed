// The ancestors of each concept, nearest first, on its longest way to the top of WordNet.
UNWIND $keys AS key
MATCH (c:Synsight {key: key})
CALL (c) {
  MATCH path = (c)-[:IS_A*]->(top:Synset) WHERE NOT (top)-[:IS_A]->() AND all(n IN tail(nodes(path)) WHERE n:Synset)
  WITH [n IN tail(nodes(path)) | n.name] AS names
  RETURN names ORDER BY size(names) DESC, names LIMIT 1
}
RETURN key, names
