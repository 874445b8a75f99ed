MATCH (m:Model:Synsight)
RETURN m.name AS name, m.kind = 'scenes' AS bottleneck, m.dataset AS dataset, m.alignment IS NOT NULL AS aligned
ORDER BY name
