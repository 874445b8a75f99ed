// The objects in these images: each one's name, its synset unless the link is doubtful, and its images.
UNWIND $keys AS key
MATCH (:Synsight {key: key})-[:CONTAINS]->(o:Object:Synsight)
WITH o, collect(key) AS images
OPTIONAL MATCH (o)-[link:MEANS]->(s:Synset) WHERE coalesce(link.confidence, 1) >= $doubtful
RETURN o.name AS name, s.id AS concept, images
