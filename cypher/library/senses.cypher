// The senses of a word, with the ids that other queries and corrections accept.
// $word: word
UNWIND $word AS wanted
MATCH (c:Concept:Synsight) WHERE c.id = wanted OR c.name = wanted AND c:Synset
RETURN c.id AS concept, c.lemmas AS lemmas,
       COLLECT { MATCH (c)-[:IS_A]->(parent:Concept:Synsight) RETURN parent.name ORDER BY parent.id } AS is_a,
       c.gloss AS gloss
