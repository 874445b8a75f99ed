// For each feature of a model, the three outputs that it speaks for most.
MATCH (:Synsight:Model {key: $model})<-[:OF]-(f:Feature:Synsight)-[s:SUPPORTS]->(o:Output:Synsight)
WHERE s.weight > 0
WITH f, o ORDER BY s.weight DESC, o.index
WITH f, collect(o.index)[..3] AS outputs
RETURN collect([f.column, outputs]) AS rows
