// A model's features that detect a concept or any kind of it, the best attested first.
MATCH (root:Concept:Synsight {id: $concept})
MATCH (:Model:Synsight {name: $model})<-[:OF]-(f:Feature:Synsight)-[d:DETECTS]->(c:Concept)
WHERE d.rank IS NOT NULL OR d.status IS NULL
WITH root, c, collect(d) AS edges
WHERE root IN COLLECT { MATCH (c)-[:MEANS*0..1]->(:Concept)-[:IS_A*0..]->(above) RETURN DISTINCT above }
UNWIND edges AS d
WITH startNode(d) AS f, min(d.rank) AS rank, max(coalesce(d.share, d.auc, 0)) AS strength
RETURN f.key AS key, f.id AS id, f.name AS name
ORDER BY rank, strength DESC, f.column
