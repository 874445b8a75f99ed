UNWIND $ids AS id
MATCH (node) WHERE id(node) = id
WITH collect(node) AS nodes
RETURN [node IN nodes | node.key] AS keys, [node IN nodes | node.name] AS names,
       CASE WHEN $embedding IS NULL THEN [] ELSE [node IN nodes | node[$embedding]] END AS vectors
