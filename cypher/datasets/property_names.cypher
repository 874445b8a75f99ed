MATCH (i:Synsight) WHERE i.key STARTS WITH $scope
UNWIND keys(i) AS name
RETURN collect(DISTINCT name) AS names
