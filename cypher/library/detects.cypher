// What a feature detects, how sure that is, and the classes that it supports most.
// $model: model
// $feature: feature
MATCH (m:Model:Synsight {name: $model})<-[:OF]-(f:Feature:Synsight) WHERE $feature IN [f.key, f.id, f.index, f.name]
WITH f, COLLECT {
  MATCH (f)-[s:SUPPORTS]->(output:Output:Synsight) WHERE coalesce(s.weight, s.correlation) > 0
  RETURN output.name ORDER BY coalesce(s.weight, s.correlation) DESC, output.index LIMIT 5
} AS supports
OPTIONAL MATCH (f)-[d:DETECTS]->(c:Synsight&(Concept|Class|Object|Output))
RETURN f.id AS feature, c.name AS name, c.id AS concept, d.kind AS kind, d.status AS status,
       d.weight AS weight, d.share AS share, d.correlation AS correlation,
       d.auc AS auc, d.p AS p, d.images AS images, d.verified AS verified, supports
ORDER BY feature, d.rank, coalesce(auc, 0) DESC, concept
