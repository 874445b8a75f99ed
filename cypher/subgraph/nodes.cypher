UNWIND $ids AS id
MATCH (node) WHERE id(node) = id
WITH node, node {.key, .name} AS own // one pass over its properties
RETURN collect(coalesce(own.key, '')) AS keys, collect(coalesce(own.name, '')) AS names,
       collect(CASE WHEN $embedding IS NOT NULL THEN coalesce(node[$embedding], []) END) AS vectors
