// A data set's objects, and what each means.
MATCH (o:Synsight) WHERE o.key STARTS WITH $scope + 'object/' AND o:Object
RETURN id(o) AS id, o.name AS name,
       COLLECT { MATCH (o)-[:MEANS]->(s:Synset:Synsight) RETURN s.id ORDER BY s.id }[0] AS synset
ORDER BY name
