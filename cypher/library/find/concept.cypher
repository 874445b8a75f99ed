MATCH (c:Synsight {key: $key}) WHERE c:Concept
RETURN c.id AS id
UNION
MATCH (c:Synset {wnid: $wnid}) WHERE c:Synsight
RETURN c.id AS id
