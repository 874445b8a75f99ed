// The images that have a concept or any kind of it: by people's labels first, then by what `annotate` saw.
// $dataset: dataset = null
// $concept: concept
// $limit: count = 20
UNWIND $concept AS wanted
MATCH (root:Concept:Synsight) WHERE root.id = wanted OR root.name = wanted AND root:Synset
MATCH (root)<-[:IS_A*0..]-(kind:Concept:Synsight) WITH DISTINCT kind
CALL (kind) {
  MATCH (kind)<-[:MEANS]-(label:Synsight&(Object|Class))
  WITH label, label.name AS name MATCH (label)<-[:CONTAINS|LABELLED]-(image)
  RETURN image, name, true AS labelled, null AS score
  UNION ALL
  MATCH (kind)<-[seen:SHOWS]-(image)
  RETURN image, coalesce(seen.name, kind.name) AS name, false AS labelled, seen.score AS score
}
WITH image, collect(name) AS names, max(labelled) AS labelled, max(score) AS score
WHERE image:Image:Synsight AND ($dataset IS NULL OR (image)-[:IN]->(:Dataset:Synsight {name: $dataset}))
WITH * ORDER BY CASE WHEN NOT labelled THEN score END DESC, image.key LIMIT toInteger($limit)
RETURN image.path AS image, head([(image)-[:IN]->(d:Dataset:Synsight) | d.name]) AS dataset,
       COLLECT { UNWIND names AS name RETURN DISTINCT name ORDER BY name } AS shows, labelled, score
