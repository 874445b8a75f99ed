UNWIND $ids AS id
MATCH (a)-[r]->(b) WHERE id(a) = id AND r.source IN $sources
WITH type(r) AS type, r.source AS source, r, a, b
RETURN type, source, collect(id(r)) AS ids, collect(id(a)) AS starts, collect(id(b)) AS ends,
       collect([name IN coalesce($names[type], []) | r[name]]) AS values
