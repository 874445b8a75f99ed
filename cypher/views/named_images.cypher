// The images that each text is the path or the file name of. $texts has pairs of a text and its last part.
UNWIND $texts AS pair
CALL (pair) {
  MATCH (i:Image {name: pair[1]})-[:IN]->(d:Dataset:Synsight)
  WHERE i:Synsight AND i.sha256 <> '' AND pair[0] IN [i.path, i.name, '/' + i.path]
  RETURN i, d LIMIT 50
}
RETURN pair[0] AS text, i.key AS key, i.name AS name, i.sha256 AS sha256, d.name AS dataset
