UNWIND range(0, size($starts) - 1) AS i
MATCH (a) WHERE id(a) = $starts[i]
MATCH (b) WHERE id(b) = $ends[i]
CREATE (a)-[:<type> {source: $from<properties>}]->(b)
