// The features that detect a concept or any kind of it.
// $model: model
// $concept: concept
// $limit: count = 20
UNWIND $concept AS wanted
CALL (wanted) {
  MATCH (root:Synsight) WHERE root.key IN ['synset/' + wanted, 'term' + wanted] AND root:Concept RETURN root
  UNION MATCH (root:Concept {name: wanted}) WHERE root:Synset:Synsight RETURN root
}
MATCH down = (root)<-[:IS_A*0..]-(kind) WHERE all(n IN nodes(down) WHERE n:Concept:Synsight)
WITH DISTINCT kind
UNWIND [kind] + [(kind)<-[:MEANS]-(term:Term:Synsight) | term] AS c
MATCH (c)<-[d:DETECTS]-(f:Feature:Synsight) WHERE d.verified OR d.images IS NULL // not one that failed its test
MATCH (f)-[:OF]->(m:Model:Synsight {name: $model})
WITH m, f, c, d ORDER BY coalesce(d.auc, 0) DESC, c.id
WITH m, f, head(collect([c, d])) AS best
RETURN substring(f.key, size(m.key) + 8) AS feature, f.name AS name, best[0].id AS concept,
       best[1].auc AS auc, best[1].verified AS verified
ORDER BY coalesce(auc, 0) DESC, f.column LIMIT $limit
