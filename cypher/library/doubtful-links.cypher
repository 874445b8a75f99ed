// Object and class names with a doubtful link to WordNet or none, the most used first.
// $dataset: dataset = null
// $limit: count = 20
MATCH (n:Synsight&(Object|Class)) WHERE n.unlinked IS NULL
OPTIONAL MATCH (n)-[means:MEANS]->(s:Synset:Synsight)
WITH * WHERE means IS NULL OR means.source = 'link' AND means.confidence < 0.6
// A label belongs to one data set, so its first image tells which.
CALL (n) { MATCH (n)<-[:CONTAINS|LABELLED]-(:Image:Synsight)-[:IN]->(d:Dataset:Synsight) RETURN d LIMIT 1 }
WITH * WHERE $dataset IS NULL OR d.name = $dataset
RETURN n.name AS name, CASE WHEN n:Object THEN 'object' ELSE 'class' END AS kind, d.name AS dataset,
       COUNT { (n)<-[:CONTAINS|LABELLED]-(:Image:Synsight) } AS images,
       s.id AS concept, means.confidence AS confidence, s.gloss AS gloss
ORDER BY images DESC, name, dataset, kind DESC LIMIT toInteger($limit)
