// Take out the predictions whose image has gone, or has another file or class than it had.
MATCH (i:Synsight) WHERE i.key STARTS WITH $scope
MATCH (i)<-[:ABOUT]-(p:Prediction:Synsight)
WHERE NOT i:Image OR p.sha256 <> coalesce(i.sha256, '')
   OR coalesce(p.label, '') <> coalesce(head([(i)-[:LABELLED]->(c:Class) | c.name]), '')
REMOVE p:Prediction, i.prediction, i.confidence, i.predicted_by
SET p:Staged
FOREACH (name IN [name IN keys(i) WHERE name STARTS WITH 'embedding_'] | REMOVE i[name])
RETURN collect(DISTINCT p.model) AS models
