// Delete the FIRES_ON edges whose image has gone, or has another file than it had.
MATCH (f:Feature)-[r:FIRES_ON {source: 'align'}]->(i:Synsight)
WHERE i.key STARTS WITH $scope AND (NOT i:Image OR r.sha256 <> coalesce(i.sha256, ''))
DELETE r
WITH f MATCH (f)-[:OF]->(m:Model)
RETURN collect(DISTINCT m.name) AS models
