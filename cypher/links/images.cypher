// Some images of each label.
UNWIND $keys AS key
MATCH (label:Synsight {key: key})
RETURN key, COLLECT {
  MATCH (label)<-[:CONTAINS|LABELLED]-(i:Image) WHERE i.sha256 <> ''
  RETURN DISTINCT i.sha256 AS sha256 ORDER BY sha256 LIMIT $most
} AS images
