// One row of columns, which arrive many times faster than a row for each edge.
CALL () {
<edges>
}
UNWIND r AS edge
WITH type(edge) AS type, collect(DISTINCT edge) AS edges WHERE type IS NOT NULL
WITH * ORDER BY type
RETURN collect([
  type, [edge IN edges | id(startNode(edge))], [edge IN edges | id(endNode(edge))],
  [edge IN edges | coalesce(edge[$_weight], 1)]
]) AS by_type
