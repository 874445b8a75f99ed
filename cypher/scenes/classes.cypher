// For the synset of each class: its words, its parents, and its siblings and kinds.
UNWIND $keys AS key
MATCH (s:Synsight {key: key})
RETURN collect([
  s.id, coalesce(s.lemmas, []), [(s)-[:IS_A]->(parent:Synset) | parent.id],
  [(s)-[:IS_A*0..1]->(:Synset)<-[:IS_A]-(other:Synset) | other.id]
]) AS rows
