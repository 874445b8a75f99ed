MATCH (i:Synsight) WHERE i.key STARTS WITH $scope
MATCH (i)<-[:ABOUT]-(p:Prediction:Synsight)
RETURN collect(coalesce(i.path, '')) AS paths, collect(coalesce(i.sha256, '')) AS hashes,
       collect(coalesce(p.model, '')) AS models
