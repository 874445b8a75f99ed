// What an audit depends on: the model, the data set, what their classes mean, and the knowledge that is loaded.
MATCH (m:Synsight:Model {key: $model}), (d:Synsight:Dataset {key: $dataset})
RETURN m.run AS run, d.digest AS digest, d.words AS words,
  COLLECT { MATCH (m)<-[:OF]-(o:Output:Synsight)-[:MEANS]->(c:Concept) RETURN [o.key, c.id] ORDER BY o.key, c.id } AS outputs,
  COLLECT {
    MATCH (own:Class:Synsight)-[:MEANS]->(c:Concept) WHERE own.key STARTS WITH $dataset
    RETURN [own.key, c.id] ORDER BY own.key, c.id
  } AS classes,
  COLLECT { MATCH (s:Source:Synsight) RETURN s.digest ORDER BY s.key } AS sources
