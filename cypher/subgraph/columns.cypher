// One row of columns, which arrive many times faster than a row for each edge.
CALL () {
<edges>
}
UNWIND r AS edge
WITH DISTINCT edge WHERE edge IS NOT NULL
WITH collect(edge) AS edges
CALL (edges) {
  UNWIND edges AS edge
  WITH type(edge) AS type, collect(id(startNode(edge))) AS starts, collect(id(endNode(edge))) AS ends,
       collect(coalesce(edge[$_weight], 1)) AS weights
  ORDER BY type
  RETURN collect([type, starts, ends, weights]) AS groups
}
CALL (edges) {
  UNWIND edges AS edge
  UNWIND [startNode(edge), endNode(edge)] AS node
  WITH DISTINCT node
  RETURN collect(id(node)) AS ids, collect(coalesce(node.key, '')) AS keys, collect(coalesce(node.name, '')) AS names,
         collect(CASE WHEN $_embedding IS NOT NULL THEN coalesce(node[$_embedding], []) END) AS vectors
}
RETURN groups, ids, keys, names, vectors
