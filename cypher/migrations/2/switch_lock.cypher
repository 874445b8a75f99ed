MERGE (m:Synsight {key: 'meta/switch'})
ON CREATE SET m:Meta
SET m.name = 'Lock'
