// The features that detect a concept or any kind of it, as a part of their name.
// $model: model
// $concept: concept
// $limit: count = 20
UNWIND $concept AS wanted
MATCH (root:Concept:Synsight) WHERE root.id = wanted OR root.name = wanted AND root:Synset
MATCH (root)<-[:IS_A*0..]-(kind:Concept:Synsight)
WITH DISTINCT kind
// A ConceptNet term MEANS a synset. A refuted or NOT term has no rank, and an edge that you made has no status.
MATCH (kind)<-[:MEANS*0..1]-(c:Concept:Synsight)<-[d:DETECTS]-(f:Feature:Synsight)
WHERE (d.rank IS NOT NULL OR d.status IS NULL) AND EXISTS { (f)-[:OF]->(:Model:Synsight {name: $model}) }
WITH f, c, d ORDER BY coalesce(d.share, 0) DESC, coalesce(d.auc, 0) DESC, c.id
WITH f, head(collect(c)) AS c, head(collect(d)) AS d
RETURN f.id AS feature, f.name AS name, c.id AS concept, d.share AS share, d.correlation AS correlation,
       d.auc AS auc, d.verified AS verified
ORDER BY coalesce(share, 0) DESC, coalesce(correlation, auc, 0) DESC, f.column LIMIT toInteger($limit)
