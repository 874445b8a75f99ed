// What two audited models rely on, side by side, the greatest difference first.
// $model: model
// $other: model
// $limit: count = 20
// If empty: Neither model has a tested finding; run `synsight audit MODEL` for each.
MATCH (m:Model:Synsight)<-[:AUDITS]-(:Audit:Synsight)-[:FOUND]->(f:Finding:Synsight)
WHERE m.name IN [$model, $other] AND f.effect IS NOT NULL
WITH * ORDER BY f.rank
WITH f.class AS class, f.concept AS concept, f.dataset AS dataset, collect(f) AS found
WITH *, [f IN found WHERE f.model = $model][0] AS one, [f IN found WHERE f.model = $other][0] AS two
RETURN class, concept, one.verdict AS verdict, one.effect AS effect,
       two.verdict AS other_verdict, two.effect AS other_effect, dataset
ORDER BY abs(coalesce(effect, 0) - coalesce(other_effect, 0)) DESC, class, concept LIMIT toInteger($limit)
