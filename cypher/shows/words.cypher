OPTIONAL MATCH (d:Synsight {key: $key}) WHERE d:Dataset
RETURN coalesce(d.words, []) AS words, coalesce(d.foreign, false) AS foreign
