// A model's features with their names, the best attested first.
// $model: model
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
MATCH (m)<-[:OF]-(f:Feature:Synsight)
OPTIONAL MATCH (f)-[d:DETECTS]->(:Concept:Synsight) WHERE d.verified OR d.images IS NULL // not one that failed its test
WITH m, f, coalesce(max(d.auc), 0) AS best, count(d) > 0 AS has_name
ORDER BY best DESC, has_name DESC, f.column LIMIT $limit
WITH m, f, head(COLLECT {
  MATCH (f)-[d:DETECTS]->(c:Concept:Synsight) WHERE d.verified OR d.images IS NULL
  RETURN d {.auc, .verified, concept: c.id} ORDER BY f.name STARTS WITH c.name DESC, d.auc DESC, c.id LIMIT 1
}) AS named
RETURN substring(f.key, size(m.key) + 8) AS feature, f.name AS name, named.concept AS concept,
       named.auc AS auc, named.verified AS verified
