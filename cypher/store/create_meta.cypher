MERGE (m:Synsight {key: 'meta'})
ON CREATE SET m:Meta, m.name = 'Synsight', m.format = $format
