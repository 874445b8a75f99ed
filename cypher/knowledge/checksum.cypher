// Numbers that change when a synset's words or links are edited, added or deleted.
CALL () {
  MATCH (s:Synset)
  RETURN sum(id(s) % 1000003 * (1 + size(s.gloss) + reduce(sum = 0, lemma IN s.lemmas | sum + 997 * size(lemma)))) AS words
}
CALL () {
  MATCH (a:Synset)-[r:IS_A|HAS_PART]->(b)
  RETURN sum((id(a) * 7919 + size(type(r))) % 1000003 * id(b) % 1000000007) AS links
}
RETURN words, links
