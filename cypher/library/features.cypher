// A model's features with their names, the best attested first.
// $model: model
// $limit: count = 20
MATCH (m:Model {name: $model}) WHERE m:Synsight
MATCH (m)<-[:OF]-(f:Feature:Synsight)
OPTIONAL MATCH (f)-[d:DETECTS]->(:Concept:Synsight)
WITH m, f, coalesce(max(d.auc), count(d) * 0.01) AS best ORDER BY best DESC, f.column LIMIT $limit
WITH m, f, head(COLLECT {
  MATCH (f)-[d:DETECTS]->(c:Concept:Synsight) RETURN d {.auc, .verified, concept: c.id}
  ORDER BY c.name = f.name DESC, d.auc DESC, c.id LIMIT 1
}) AS named
RETURN substring(f.key, size(m.key) + 8) AS feature, f.name AS name, named.concept AS concept,
       named.auc AS auc, named.verified AS verified
