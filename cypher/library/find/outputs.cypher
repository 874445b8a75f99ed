MATCH (o:Synsight) USING INDEX o:Synsight(key) WHERE o.key STARTS WITH $scope AND o:Output
WITH o, head([(o)-[:MEANS]->(c:Concept:Synsight) | c]) AS concept ORDER BY o.index
RETURN collect(o {.key, .name, .index, .wnid, concept: concept.id, lemmas: concept.lemmas}) AS outputs
