MATCH (s:Synset) WHERE s:Synsight AND size(s.lemmas) = size(s.ranks)
RETURN collect([
  s.id, s.wnid, s.lemmas, coalesce(s.gloss, ''), s.category, s.ranks, s.counts,
  [(s)-[:IS_A]->(parent:Synset) | parent.id], [(s)-[:HAS_PART]->(part:Synset) | part.id], s.instance IS NOT NULL
]) AS rows
