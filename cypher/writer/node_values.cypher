UNWIND $ids AS id
MATCH (n) WHERE id(n) = id
RETURN collect([name IN $names | n[name]]) AS values
