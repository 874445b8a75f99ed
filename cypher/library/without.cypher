// The classes whose logit falls most when all features for a concept, or any kind of it, are set to 0.
// $model: model
// $concept: concept
// $limit: count = 20
// If empty: No class falls. Costs need a network with a linear head, ingested with a --probe, and features that `features-for` finds.
UNWIND $concept AS wanted
MATCH (root:Concept:Synsight) WHERE root.id = wanted OR root.name = wanted AND root:Synset
MATCH (root)<-[:IS_A*0..]-(kind:Concept:Synsight) WITH DISTINCT kind
MATCH (kind)<-[:MEANS*0..1]-(:Concept:Synsight)<-[d:DETECTS]-(f:Feature:Synsight)
MATCH (f)-[:OF]->(m:Model:Synsight {name: $model})
WHERE (d.rank IS NOT NULL OR d.status IS NULL)
WITH DISTINCT m, f, m.embedding + '_costs' AS property WHERE f[property] IS NOT NULL
// That property has what removing the feature costs each output. The head is linear, so costs add up.
WITH m, property, collect(f[property]) AS removed
WITH *, COLLECT { MATCH (m)<-[:OF]-(f:Feature:Synsight) RETURN f[property] } AS every
MATCH (m)<-[:OF]-(o:Output:Synsight)
WITH *, o.index AS at
WITH *, reduce(sum = 0.0, costs IN removed | sum + costs[at]) AS fall WHERE fall > 0
WITH * ORDER BY fall DESC, at LIMIT toInteger($limit)
RETURN o.name AS class, fall, reduce(sum = 0.0, costs IN every | sum + coalesce(costs[at], 0)) AS total,
       size(removed) AS features
