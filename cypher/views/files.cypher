// Where the files of these images are.
UNWIND $keys AS key
MATCH (i:Synsight {key: key})-[:IN]->(d:Dataset:Synsight) WHERE i:Image AND i.sha256 <> ''
RETURN key, d.root AS root, i.path AS path
