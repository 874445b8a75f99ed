MATCH (m:Synsight {key: 'meta'})
SET m.format = $format
