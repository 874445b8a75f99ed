MATCH (s:Synsight {key: $key}) WHERE s:Source OR s:Dataset
RETURN s.digest AS digest
