// A data set's objects, what each means, and the images that have it as a whole and not only as a part.
MATCH (o:Synsight) WHERE o.key STARTS WITH $scope + 'object/' AND o:Object
RETURN o.name AS name,
       COLLECT { MATCH (o)-[:MEANS]->(s:Synset:Synsight) RETURN s.id ORDER BY s.id }[0] AS synset,
       [(o)<-[c:CONTAINS]-(i:Image:Synsight) WHERE NOT coalesce(c.part, false) | i.path] AS images
ORDER BY name
