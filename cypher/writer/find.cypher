UNWIND $keys AS key
MATCH (n:Synsight {key: key})
RETURN collect(key) AS keys, collect(id(n)) AS ids
