// The images of a class's failing slices: the errors first, and among them the plainest examples.
// $model: model
// $class: class
// $limit: count = 10
// If empty: No failing slice of this class is stored: `synsight evaluate MODEL` has not run, or confirmed none.
MATCH (:Model:Synsight {name: $model})<-[:OF]-(output:Output:Synsight) WHERE $class IN [output.key, output.name]
MATCH (output)<-[:CONCERNS]-(s:Slice:Synsight)-[seen:SEEN_IN]->(image:Image:Synsight)
RETURN image.path AS image, s.dataset AS dataset, s.name AS slice, seen.correct AS correct
ORDER BY seen.rank, s.rank, dataset LIMIT toInteger($limit)
