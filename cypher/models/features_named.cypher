// The features whose first name is this concept, given by its name or its id.
MATCH (:Synsight:Model {key: $model})<-[:OF]-(f:Feature:Synsight)-[:DETECTS {rank: 1}]->(c:Concept)
WHERE $name IN [toLower(c.name), replace(c.id, '_', ' ')]
RETURN collect(f.column) AS columns
