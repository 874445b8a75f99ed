// Format 1 scored `rotten apple` as the output `fresh apple`. Such a prediction is neither right nor wrong.
MATCH (c:Class:Synsight)-[ours:MEANS]->(:Synset)<-[theirs:MEANS]-(o:Output:Synsight)-[:OF]->(m:Model)
WHERE (ours.confidence < 0.6 OR theirs.confidence < 0.6) AND NOT c.name STARTS WITH coalesce(o.wnid, '/')
WITH c, o, m, [text IN [c.name, o.name] |
               reduce(word = toLower(text), mark IN [' ', '_', '-', "'"] | replace(word, mark, ''))] AS names
WHERE NOT (names[0] IN [names[1], names[1] + 's'] OR names[1] = names[0] + 's')
MATCH (c)<-[:LABELLED]-(:Image)<-[:ABOUT]-(p:Prediction:Synsight {model: m.name, truth: o.index})
REMOVE p.truth, p.correct
