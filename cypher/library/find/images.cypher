MATCH (i:Image) WHERE (i.name = $name OR i.name STARTS WITH $name + '.') AND i:Synsight
MATCH (i)-[:IN]->(d:Dataset:Synsight)
RETURN i.key AS key, i.sha256 AS sha256, rtrim(replace(d.root, '\\', '/'), '/') + '/' + i.path AS file,
       EXISTS { (i)<-[:ABOUT]-(:Prediction:Synsight {model: $model}) } AS explained
ORDER BY key
