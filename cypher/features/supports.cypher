// A model's edges as they now stand, users' own included. $property is the one that the model was ingested by.
MATCH (m:Synsight:Model {key: $model})<-[:OF]-(o:Output:Synsight)<-[s:SUPPORTS]-(f:Feature:Synsight)
WHERE f.key STARTS WITH $model
WITH o, f, toFloatOrNull(coalesce(s[$property], s.weight, s.correlation)) AS strength WHERE strength IS NOT NULL
RETURN collect(o.index) AS outputs, collect(f.column) AS features, collect(strength) AS strengths
