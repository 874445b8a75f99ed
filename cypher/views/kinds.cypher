// The words of each concept, and those of its ancestors. A lemma counts where this is its commonest sense.
UNWIND $concepts AS id
MATCH (c:Concept {id: id}) WHERE c:Synsight
CALL (c) {
  MATCH (c)-[:MEANS|IS_A]->{0,1}(start:Synset)
  MATCH (start)-[:IS_A*0..]->(above:Synset)
  RETURN collect(DISTINCT above.name) AS above
}
WITH id, above, [c.name] + [i IN range(1, size(coalesce(c.lemmas, [])) - 1) WHERE c.ranks[i] = 1 | c.lemmas[i]] AS own
RETURN collect([id, own, above]) AS rows
