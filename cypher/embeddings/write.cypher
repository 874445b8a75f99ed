UNWIND range(0, size($keys) - 1) AS i
MATCH (n:Synsight {key: $keys[i]})
CALL db.create.setNodeVectorProperty(n, $property, $vectors[i])
