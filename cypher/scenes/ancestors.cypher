// These synsets and phrases, and all above them, each once, with its parents.
UNWIND $keys AS key
MATCH (:Synsight {key: key})-[:IS_A*0..]->(s:Concept)
WITH DISTINCT s
RETURN collect([s.id, [(s)-[:IS_A]->(parent:Synset) WHERE parent.id IS NOT NULL | parent.id]]) AS rows
