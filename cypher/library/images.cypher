// The images that are labelled with a concept or any kind of it, as a class or as an object.
// $dataset: dataset = null
// $concept: concept
// $limit: count = 20
UNWIND $concept AS wanted
CALL (wanted) {
  MATCH (root:Synsight) WHERE root.key IN ['synset/' + wanted, 'term' + wanted] AND root:Concept RETURN root
  UNION MATCH (root:Concept {name: wanted}) WHERE root:Synset:Synsight RETURN root
}
MATCH down = (root)<-[:IS_A*0..]-(kind) WHERE all(n IN nodes(down) WHERE n:Concept:Synsight)
WITH DISTINCT kind
MATCH (kind)<-[:MEANS]-(label:Synsight&(Object|Class))
WITH collect(DISTINCT label) AS labels
OPTIONAL MATCH (only:Dataset {name: $dataset}) WHERE only:Synsight
UNWIND labels AS label
WITH labels, label WHERE $dataset IS NULL OR label.key STARTS WITH only.key
// Label by label, so that the search ends at the limit.
WITH labels, label ORDER BY label.key
CALL (label) {
  MATCH (label)<-[:CONTAINS|LABELLED]-(image:Image:Synsight)
  RETURN image ORDER BY image.path LIMIT $limit
}
WITH DISTINCT labels, image LIMIT $limit
MATCH (image)-[:IN]->(d:Dataset:Synsight)
RETURN image.path AS image, d.name AS dataset,
       COLLECT {
         MATCH (image)-[:CONTAINS|LABELLED]->(label) WHERE label IN labels
         RETURN DISTINCT label.name AS name ORDER BY name
       } AS shows
ORDER BY dataset, image
