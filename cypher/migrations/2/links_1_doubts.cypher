// Format 1 trusted links that drop part of a name or rest on a rare sense, and gave outputs no confidence.
// They become doubtful here, by a stricter test than the linker's. `synsight link` scores labels again.
MATCH (n:Synsight&(Class|Object|Output))-[link:MEANS]->(s:Synset)
WHERE link.source IN ['link', 'model'] AND n.wnid IS NULL AND NOT n.name STARTS WITH s.wnid AND n.name <> s.id
  AND NOT coalesce(link.method, '') IN ['id', 'gloss'] AND coalesce(link.confidence, 1.0) > 0.5
WITH link, s, split(n.name, ',') AS parts,
     [text IN split(n.name, ',') + s.lemmas |
      reduce(word = toLower(text), mark IN [' ', '_', '-', "'"] | replace(word, mark, ''))] AS words
WITH link, s, words[..size(parts)] AS parts, words[size(parts)..] AS lemmas
WITH link, parts, [i IN range(0, size(lemmas) - 1)
                   WHERE i = 0 OR s.ranks[i] = 1 OR s.counts[i] > 0 OR s.category <> 'noun.act' | lemmas[i]] AS lemmas
WHERE NOT (link.method IS NOT NULL AND link.method = 'plural' AND size(parts) = 1 AND NOT parts[0] CONTAINS '(')
  AND NOT all(part IN parts WHERE any(lemma IN lemmas WHERE part IN [lemma, lemma + 's', lemma + 'es']))
SET link.confidence = 0.5
