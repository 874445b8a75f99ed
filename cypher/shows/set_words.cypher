MATCH (d:Synsight {key: $key}) WHERE d:Dataset
SET d.words = $words, d.foreign = $foreign
