// The concept of every linked object in each photograph of a data set.
MATCH (:Synsight:Dataset {key: $dataset})<-[:IN]-(i:Image:Synsight) WHERE i.sha256 IS NOT NULL
MATCH (i)-[:CONTAINS]->(:Object)-[:MEANS]->(c:Concept:Synsight)
RETURN collect(i.key) AS images, collect(c.id) AS concepts
