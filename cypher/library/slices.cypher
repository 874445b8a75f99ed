// The slices on which a model fails, the least accurate first, beside the rest of their class.
// $model: model
// $dataset: dataset = null
// If empty: No failing slice is stored: `synsight evaluate MODEL` has not run, or confirmed none.
MATCH (:Model:Synsight {name: $model})<-[:AUDITS]-(:Audit:Synsight)-[:FOUND]->(s:Slice:Synsight)
WHERE $dataset IS NULL OR s.dataset = $dataset
RETURN s.name AS slice, s.dataset AS dataset, s.images AS images, s.accuracy AS accuracy,
       s.interval AS interval, s.rest AS rest
ORDER BY accuracy, slice
