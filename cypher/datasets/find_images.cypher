UNWIND $keys AS key
MATCH (i:Synsight {key: key}) WHERE i:Image
WITH i, head([(i)-[:LABELLED]->(c:Class) | c]) AS class
RETURN i.key AS key, i.sha256 AS sha256, i.split AS split, class.name AS label,
       head([(class)-[:MEANS]->(s:Synset) | s.id]) AS concept,
       coalesce(head([(class)-[link:MEANS]->(:Synset) | link.confidence < $doubtful]), false) AS doubtful,
       EXISTS { (class)-[link:MEANS]->(:Synset) WHERE coalesce(link.source, '') <> 'link' } AS corrected
