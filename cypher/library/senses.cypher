// The senses of a word, with the ids that other queries and corrections accept.
// $word: word
UNWIND $word AS wanted
CALL (wanted) {
  MATCH (c:Synsight) WHERE c.key IN ['synset/' + wanted, 'term' + wanted] AND c:Concept RETURN c
  UNION MATCH (c:Concept {name: wanted}) WHERE c:Synset:Synsight RETURN c
}
RETURN c.id AS concept, c.lemmas AS lemmas,
       COLLECT { MATCH (c)-[:IS_A]->(parent:Concept:Synsight) RETURN parent.name ORDER BY parent.id } AS is_a,
       c.gloss AS gloss
