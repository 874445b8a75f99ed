MATCH (p:Synsight) WHERE p.key STARTS WITH $scope
MATCH (p)-[:ABOUT]->(i:Synsight) WHERE i.predicted_by = $model
REMOVE i.prediction, i.confidence, i.predicted_by
