// Columns for each type, which arrive many times faster than a row for each edge.
// The first row has the ends, so that their nodes can be read while the second, of weights, is made.
CALL () {
<edges>
}
UNWIND r AS edge
WITH type(edge) AS type, collect(DISTINCT edge) AS edges WHERE type IS NOT NULL
WITH * ORDER BY type
WITH collect(type) AS types, collect(edges) AS groups
UNWIND [true, false] AS first
RETURN types, [edges IN groups | CASE
  WHEN first THEN [edge IN edges | id(startNode(edge)) * 4294967296 + id(endNode(edge))]
  ELSE [edge IN edges | edge[$_weight]]
END] AS groups
