MATCH (n:Synsight) WHERE n.key STARTS WITH $scope AND NOT n:Retired
RETURN count(n) AS nodes, sum(COUNT { (n)-[r]->() WHERE r.source IN $sources }) AS edges
