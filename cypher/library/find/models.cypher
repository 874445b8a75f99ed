MATCH (m:Model) WHERE m:Synsight
RETURN m.name AS name, m.key AS key, m.aligned_embedding IS NOT NULL AS aligned
ORDER BY name
