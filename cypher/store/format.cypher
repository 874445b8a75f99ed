OPTIONAL MATCH (m:Synsight {key: 'meta'})
RETURN m.format AS format
