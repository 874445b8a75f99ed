MATCH (m:Model) WHERE m:Synsight
WITH m, head(COLLECT {
  MATCH (o:Synsight) WHERE o.key STARTS WITH m.key + 'output/' AND o:Output RETURN o LIMIT 1
}) AS o
RETURN m.name AS name, m.key AS key,
       ['model', CASE WHEN m.aligned_embedding IS NOT NULL THEN 'aligned model' END,
        CASE WHEN m.embedding IN keys(o) THEN 'weighted model' END] AS types
ORDER BY name
