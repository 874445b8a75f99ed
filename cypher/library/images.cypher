// The images that are labelled with a concept or any kind of it, as a class or as an object.
// $dataset: dataset = null
// $concept: concept
// $limit: count = 20
UNWIND $concept AS wanted
MATCH (root:Concept:Synsight) WHERE root.id = wanted OR root.name = wanted AND root:Synset
MATCH (root)<-[:IS_A*0..]-(kind:Concept:Synsight)
WITH DISTINCT kind
MATCH (kind)<-[:MEANS]-(label:Synsight&(Object|Class))
WITH DISTINCT label
MATCH (label)<-[:CONTAINS|LABELLED]-(image)
WITH image, collect(label) AS labels
MATCH (image:Image:Synsight)-[:IN]->(d:Dataset:Synsight) WHERE $dataset IS NULL OR d.name = $dataset
WITH * ORDER BY d.name, image.path LIMIT toInteger($limit)
RETURN image.path AS image, d.name AS dataset,
       COLLECT { UNWIND labels AS label RETURN DISTINCT label.name AS name ORDER BY name } AS shows
