UNWIND $keys AS key
MATCH (p:Synsight {key: key})-[:ABOUT]->(image:Synsight)
WHERE coalesce(image.predicted_by, '') <> p.model
SET image.prediction = p.name, image.confidence = p.confidence, image.predicted_by = p.model
