// A data set's objects, what each means, and how sure that link is.
MATCH (o:Synsight) WHERE o.key STARTS WITH $scope + 'object/' AND o:Object
WITH o, COLLECT { MATCH (o)-[m:MEANS]->(s:Synset:Synsight) RETURN [s.id, m.confidence] ORDER BY s.id }[0] AS link
RETURN id(o) AS id, o.name AS name, link[0] AS synset, coalesce(link[1], 1.0) AS confidence
ORDER BY name
