// What a model's features are named after: a concept, or the user's own word for an output, class or object.
MATCH (:Synsight:Model {key: $model})<-[:OF]-(f:Feature:Synsight)-[d:DETECTS]->(c:Synsight)
WHERE d.rank IS NOT NULL OR d.status IS NULL // A user's own edge has neither.
WITH f, d, c ORDER BY f.column, d.rank, c.key
RETURN collect([f.column, CASE WHEN c:Concept THEN c.id END, c.name, coalesce(d.status, 'untested'),
                d.auc, d.correlation, d.weight, d.share]) AS rows
