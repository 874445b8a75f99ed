UNWIND ['object', 'class'] AS kind
MATCH (n:Synsight) WHERE n.key STARTS WITH $scope + kind + '/' AND (n:Object OR n:Class)
OPTIONAL MATCH (n)-[m:MEANS]->(s:Synset)
RETURN n.key AS key, kind, n.name AS name, n.hint AS hint, COUNT { (n)<-[:CONTAINS|LABELLED]-() } AS images,
       s.id AS synset, s.gloss AS gloss, m.confidence AS confidence,
       CASE WHEN n.unlinked OR m IS NOT NULL AND coalesce(m.source, '') <> 'link' THEN 'correction' ELSE m.method END
         AS method
ORDER BY images DESC, key
