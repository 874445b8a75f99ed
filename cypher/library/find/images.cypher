CALL () {
  MATCH (i:Image {name: $name}) RETURN i
  UNION MATCH (i:Image) WHERE i.name STARTS WITH $name + '.' RETURN i
}
WITH i, head([(i)-[:IN]->(d:Dataset:Synsight) | d]) AS d WHERE i:Synsight AND d IS NOT NULL
RETURN i.key AS key, i.sha256 AS sha256, rtrim(replace(d.root, '\\', '/'), '/') + '/' + i.path AS file,
       EXISTS { (i)<-[:ABOUT]-(:Prediction:Synsight {model: $model}) } AS explained
ORDER BY key
