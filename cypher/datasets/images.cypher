MATCH (:Synsight:Dataset {key: $dataset})<-[:IN]-(i:Image:Synsight)
WHERE $absent OR i.sha256 <> ''
WITH i, head([(i)-[:LABELLED]->(c:Class) | c]) AS class
RETURN collect(i.key) AS keys, collect(coalesce(i.path, '')) AS paths, collect(coalesce(i.sha256, '')) AS hashes,
       collect(coalesce(i.split, '')) AS splits, collect(coalesce(class.name, '')) AS labels,
       collect(coalesce(head([(class)-[:MEANS]->(s:Synset) | s.id]), '')) AS concepts,
       collect(coalesce(i.annotated, false)) AS annotated,
       collect(coalesce(head([(class)-[link:MEANS]->(:Synset) | link.confidence < $doubtful]), false)) AS doubtful,
       collect(EXISTS { (class)-[link:MEANS]->(:Synset) WHERE coalesce(link.source, '') <> 'link' }) AS corrected
