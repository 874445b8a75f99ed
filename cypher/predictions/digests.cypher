MATCH (p:Synsight) WHERE p.key STARTS WITH $scope AND p:Prediction AND p.annotation IS NOT NULL
RETURN collect([p.key, p.annotation]) AS rows
