MATCH (n:Synsight) WHERE n.key STARTS WITH $scope
RETURN collect(n.key) AS keys, collect(id(n)) AS ids, collect(CASE WHEN n:Retired THEN id(n) END) AS retired
