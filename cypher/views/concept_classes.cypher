// A model's classes that are a concept or any kind of it.
MATCH (root:Concept:Synsight {id: $concept})
MATCH (:Model:Synsight {name: $model})<-[:OF]-(o:Output:Synsight)-[:MEANS]->(c:Concept)
WITH root, o, c WHERE root IN COLLECT { MATCH (c)-[:IS_A*0..]->(above) RETURN DISTINCT above }
RETURN o.name AS name, o.index AS index
ORDER BY name
