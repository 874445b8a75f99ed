// The procedures that may do more than read the graph.
SHOW PROCEDURES YIELD name, mode WHERE NOT mode IN ['READ', 'DEFAULT']
RETURN collect(name) AS names
