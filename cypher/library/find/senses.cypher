// The synsets that have one of $words as a lemma: those of the first word first, in WordNet's order of senses.
CALL db.index.fulltext.queryNodes('synsight_lemmas', $phrases) YIELD node AS synset
WHERE synset:Synsight
UNWIND range(0, size(synset.lemmas) - 1) AS i
UNWIND [w IN range(0, size($words) - 1) WHERE $words[w] = toLower(synset.lemmas[i])] AS w
WITH synset, min(w) AS w, min(synset.ranks[i]) AS rank
RETURN synset.id AS id, $words[w] AS word
ORDER BY w, rank
