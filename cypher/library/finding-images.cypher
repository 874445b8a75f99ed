// Images of the findings, with the place of the context in each; or only of a concept, and any kind of it.
// $model: model
// $class: class = null
// $concept: word = null
// $limit: count = 20
// If empty: No such finding has images: `synsight audit MODEL` has not run, or found none.
MATCH (:Model:Synsight {name: $model})<-[:OF]-(output:Output:Synsight)<-[:CONCERNS]-(f:Finding:Synsight)
WHERE ($class IS NULL OR $class IN [output.key, output.name])
  AND ($concept IS NULL OR EXISTS {
    (f)-[:NAMES]->(:Concept)-[:IS_A*0..12]->(c:Concept:Synsight) WHERE c.id IN [] + $concept OR c.name = $concept
  })
MATCH (f)-[seen:SEEN_IN]->(image:Image:Synsight)
RETURN image.path AS image, f.dataset AS dataset, output.name AS class, f.concept AS concept, f.verdict AS verdict,
       seen.area AS area, seen.x AS x, seen.y AS y
ORDER BY f.rank, dataset, seen.rank LIMIT toInteger($limit)
