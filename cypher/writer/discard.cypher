MATCH (n:Synsight) WHERE n.key STARTS WITH $scope
REMOVE n:<labels>
SET n:Staged
