// Take out the predictions whose image has gone, or has another file or class than it had.
WITH COLLECT { MATCH (run:Run) WHERE run:Synsight RETURN run.embedding } AS embeddings
MATCH (i:Synsight) WHERE i.key STARTS WITH $scope
MATCH (i)<-[:ABOUT]-(p:Prediction:Synsight)
WHERE NOT i:Image OR p.sha256 <> coalesce(i.sha256, '')
   OR coalesce(p.label, '') <> coalesce(head([(i)-[:LABELLED]->(c:Class) | c.name]), '')
REMOVE p:Prediction, i.prediction, i.confidence, i.predicted_by
SET p:Staged
FOREACH (name IN embeddings | REMOVE i[name])
RETURN count(p) AS count, collect(DISTINCT p.model) AS models
