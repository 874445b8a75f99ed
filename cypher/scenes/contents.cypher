// The objects that each image has as a whole, and not only as a part.
UNWIND $keys AS key
MATCH (i:Synsight {key: key})
RETURN collect(key) AS keys, collect([(i)-[c:CONTAINS]->(o) WHERE NOT coalesce(c.part, false) | id(o)]) AS objects
