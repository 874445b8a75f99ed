MATCH (d:Dataset) WHERE d:Synsight
RETURN d.name AS name, d.root AS root
ORDER BY name
