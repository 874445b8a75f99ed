UNWIND $keys AS key
MATCH (s:Synsight {key: key})
RETURN collect([s.id, coalesce(s.lemmas, [])]) AS rows
