// The knowledge graph that `train align` reads, unless it is given another query: all edges between concepts.
MATCH (a:Concept)-[r]->(b:Concept)
WHERE a:Synsight AND b:Synsight AND (a:Synset OR a:Term) AND (b:Synset OR b:Term)
RETURN r
