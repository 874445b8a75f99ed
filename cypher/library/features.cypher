// A model's features with their names, the best attested first.
// $model: model
// $limit: count = 20
MATCH (:Model:Synsight {name: $model})<-[:OF]-(f:Feature:Synsight)
OPTIONAL MATCH (f)-[d:DETECTS {rank: 1}]->(c:Synsight&(Concept|Class|Object|Output))
RETURN f.id AS feature, f.name AS name, c.id AS concept, d.correlation AS correlation,
       d.auc AS auc, d.verified AS verified
ORDER BY coalesce(verified, false) DESC, coalesce(correlation, auc, 0) DESC, d IS NULL, f.column LIMIT toInteger($limit)
