OPTIONAL MATCH (d:Synsight {key: $key}) WHERE d:Dataset
RETURN coalesce(d.words, []) AS words
