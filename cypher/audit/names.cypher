// The concepts that a model's features are named after.
MATCH (:Synsight:Model {key: $model})<-[:OF]-(f:Feature:Synsight)-[d:DETECTS]->(c:Concept:Synsight)
RETURN collect([f.column, c.id, c.name, coalesce(d.verified, true), d.auc]) AS rows
