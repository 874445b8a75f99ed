UNWIND $ids AS id
MATCH (a)-[r]->(b) WHERE id(a) = id
WITH type(r) AS type, r.source AS source, r, a, b WHERE source IN $sources
RETURN type, source, collect(id(r)) AS ids, collect(id(a)) AS starts, collect(id(b)) AS ends
