// The images that have this content or this file name, in any data set.
MATCH (i:Image:Synsight)-[:IN]->(d:Dataset:Synsight)
WHERE i.sha256 = $sha256 OR i.name IN $names
RETURN d.name AS dataset, d.root AS root, i.path AS path, coalesce(i.sha256 = $sha256, false) AS same
ORDER BY dataset
