// What a class rests on: the regions, or else features, that add most to its predictions, or that have most weight.
// $model: model
// $class: class
// $limit: count = 20
MATCH (m:Model:Synsight {name: $model})<-[:OF]-(output:Output:Synsight) WHERE $class IN [output.key, output.name]
WITH m, output, COUNT { (output)<-[:PREDICTS]-(:Prediction:Synsight) } AS every,
     COUNT { (output)<-[:PREDICTS]-(p:Prediction:Synsight) WHERE (p)-[:RELIES_ON {source: 'explain'}]->() } AS split
// Regions answer where at least half of the predictions have some.
WITH *, 0 < every <= 2 * split AS by_region
CALL (output) {
  MATCH (output)<-[:PREDICTS]-(:Prediction:Synsight)-[r:RELIES_ON|BECAUSE {source: 'explain'}]->(f)
  RETURN f, min(r.name) AS region, count(*) AS uses, round(sum(r.contribution), 6) AS total
  UNION ALL MATCH (output)<-[:SUPPORTS]-(f) RETURN f, null AS region, 0 AS uses, 0.0 AS total
}
WITH m, output, f, region, by_region, CASE WHEN by_region THEN split ELSE nullIf(every, 0) END AS n,
     sum(uses) AS uses, sum(total) AS total WHERE f:Synsight&(Concept|Feature) AND by_region = f:Concept
OPTIONAL MATCH (f)-[s:SUPPORTS]->(output)
WITH * ORDER BY total DESC, coalesce(s.weight, s.correlation, 0) DESC, f.column LIMIT toInteger($limit)
RETURN CASE WHEN f:Feature THEN f.id END AS feature, coalesce(region, f.name) AS name,
       coalesce(s.weight, output[m.embedding][f.column]) AS weight, s.correlation AS correlation,
       total / n AS contribution, toFloat(uses) / n AS share
