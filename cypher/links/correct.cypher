// Each fix is the key of a label or an output, and the key of its synset or null.
UNWIND $fixes AS fix
MATCH (n:Synsight {key: fix[0]})
SET n.unlinked = CASE WHEN fix[1] IS NULL THEN true END
FOREACH (old IN [(n)-[m:MEANS]->(s:Synset) | m] | DELETE old)
WITH n, fix
MATCH (s:Synsight {key: fix[1]})
CREATE (n)-[:MEANS {source: $source, method: 'correction', confidence: 1.0}]->(s)
