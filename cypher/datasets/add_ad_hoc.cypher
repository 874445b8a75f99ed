MERGE (d:Synsight {key: $dataset})
ON CREATE SET d:Dataset, d.name = $name, d.root = '/'
WITH d
UNWIND $images AS image
MERGE (i:Synsight {key: image.key})
ON CREATE SET i:Image, i.annotated = false
SET i += image
MERGE (i)-[:IN {source: 'dataset'}]->(d)
RETURN sum(COUNT { (i)-[:ABOUT|SHOWS]-() }) AS explained
