// One row if this vector index can answer now. A query on one that is still being built would wait for it.
SHOW VECTOR INDEXES YIELD name, state WHERE name = $name AND state = 'ONLINE'
RETURN name
