// What a feature detects, how sure that is, and the classes that it supports most.
// $model: model
// $feature: feature
MATCH (m:Model {name: $model}) WHERE m:Synsight
MATCH (m)<-[:OF]-(f:Feature:Synsight)
WHERE $feature IN [f.key, substring(f.key, size(m.key) + 8), f.index, f.name]
WITH m, f, COLLECT {
  MATCH (f)-[s:SUPPORTS]->(output:Output:Synsight) WHERE coalesce(s.weight, s.correlation) > 0
  RETURN output.name ORDER BY coalesce(s.weight, s.correlation) DESC, output.index LIMIT 5
} AS supports
OPTIONAL MATCH (f)-[d:DETECTS]->(c:Concept:Synsight)
RETURN substring(f.key, size(m.key) + 8) AS feature, c.name AS name, c.id AS concept, d.kind AS kind,
       d.auc AS auc, d.p AS p, d.images AS images, d.verified AS verified, supports
ORDER BY feature, coalesce(auc, 0) DESC, concept
