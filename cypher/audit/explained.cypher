// The images that a model has explained, by data set.
MATCH (p:Synsight) WHERE p.key STARTS WITH $scope AND p:Prediction
MATCH (p)-[:ABOUT]->(i:Image:Synsight)-[:IN]->(d:Dataset:Synsight)
RETURN d.name AS dataset, collect(i.key) AS keys
ORDER BY dataset
