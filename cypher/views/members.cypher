// The images of a data set, a class, an object, a finding or a slice.
MATCH (:Synsight {key: $key})-[edge:IN|LABELLED|CONTAINS|SEEN_IN]-(image:Image:Synsight)
WHERE image.sha256 <> ''
RETURN image, image.split AS split, head([(image)-[:LABELLED]->(c) | c.name]) AS label, edge.correct AS correct
LIMIT 120
