MATCH (d:Synsight:Dataset {key: $key})
UNWIND d.columns AS name
RETURN collect(toString(name)) AS names
