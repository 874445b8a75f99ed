// The data sets that a model has been run on: its own first, then the most explained, and $last last.
MATCH (m:Model:Synsight {name: $model}), (d:Dataset:Synsight)
WITH m, d, COUNT { (p:Synsight) WHERE p.key STARTS WITH $scope + d.key } AS predictions
WHERE predictions > 0 OR EXISTS { (m)<-[:AUDITS]-(:Audit)-[:SAMPLES]->(d) }
RETURN d.name AS dataset, predictions
ORDER BY d.name = $last, coalesce(d.name = m.dataset, false) DESC, predictions DESC, dataset
