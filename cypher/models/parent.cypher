MATCH (:Synsight:Model {key: $model})-[:REPAIRED_FROM {source: 'model'}]->(parent:Model)
RETURN parent.name AS name
