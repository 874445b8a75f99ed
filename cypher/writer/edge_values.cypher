UNWIND $ids AS id
MATCH ()-[r]->() WHERE id(r) = id
RETURN collect([name IN $names | r[name]]) AS values
