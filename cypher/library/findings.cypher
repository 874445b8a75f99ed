// What the last audit found, the worst first: the shortcuts, and what else comes with each class.
// $model: model
// $class: class = null
// $dataset: dataset = null
// $limit: count = 20
// If empty: No such finding is stored: `synsight audit MODEL` has not run, or found none.
MATCH (:Model:Synsight {name: $model})<-[:OF]-(output:Output:Synsight)<-[:CONCERNS]-(f:Finding:Synsight)
WHERE ($class IS NULL OR $class IN [output.key, output.name]) AND ($dataset IS NULL OR f.dataset = $dataset)
RETURN output.name AS class, f.concept AS concept, f.verdict AS verdict, f.effect AS effect, f.interval AS interval,
       f.share AS share, f.prevalence AS prevalence, f.elsewhere AS elsewhere, f.dataset AS dataset
ORDER BY f.rank, dataset LIMIT toInteger($limit)
