// Object and class names with a doubtful link to WordNet or none, the most used first.
// $dataset: dataset = null
// $limit: count = 20
MATCH (d:Dataset) WHERE d:Synsight AND ($dataset IS NULL OR d.name = $dataset)
UNWIND ['object', 'class'] AS kind
MATCH (n:Synsight) WHERE n.key STARTS WITH d.key + kind + '/' AND n:Object|Class AND n.unlinked IS NULL
OPTIONAL MATCH (n)-[means:MEANS]->(s:Synset:Synsight)
WITH * WHERE means IS NULL OR means.source = 'link' AND means.confidence < 0.6
RETURN n.name AS name, kind, d.name AS dataset,
       COUNT { (n)<-[:CONTAINS|LABELLED]-(:Image:Synsight) } AS images,
       s.id AS concept, means.confidence AS confidence, s.gloss AS gloss
ORDER BY images DESC, name, dataset LIMIT $limit
