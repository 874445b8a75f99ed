// The edges that lead from these concepts to other concepts, by type.
UNWIND $nodes AS node
MATCH (a)-[r]->(b:Concept) WHERE id(a) = node AND b:Synsight AND NOT b.id STARTS WITH 'phrase/'
RETURN type(r) AS type, a:Synset AS from_synset, b:Synset AS to_synset,
       collect(node) AS heads, collect(id(b)) AS tails, collect(coalesce(toFloatOrNull(r.weight), 1.0)) AS weights
