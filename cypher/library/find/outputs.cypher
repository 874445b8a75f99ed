MATCH (o:Synsight) USING INDEX o:Synsight(key) WHERE o.key STARTS WITH $scope AND o:Output
WITH o ORDER BY o.index
RETURN collect(o {.key, .name, .index, .wnid}) AS outputs
