MATCH (m:Model) WHERE m:Synsight
RETURN m.name AS name, m.run AS run, m.kind AS kind
ORDER BY name
