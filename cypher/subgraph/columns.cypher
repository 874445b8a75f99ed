// One row of columns, which arrive many times faster than a row for each edge.
CALL () {
<edges>
}
UNWIND r AS edge
WITH DISTINCT edge WHERE edge IS NOT NULL
WITH type(edge) AS type, collect(id(startNode(edge))) AS starts, collect(id(endNode(edge))) AS ends,
     collect(coalesce(edge[$_weight], 1)) AS weights
ORDER BY type
WITH collect([type, starts, ends, weights]) AS groups
CALL (groups) {
  UNWIND groups AS group
  UNWIND group[1..3] AS ids
  UNWIND ids AS id
  WITH DISTINCT id
  MATCH (node) WHERE id(node) = id
  WITH id, node, node {.key, .name} AS own // one pass over its properties
  RETURN collect(id) AS ids, collect(coalesce(own.key, '')) AS keys, collect(coalesce(own.name, '')) AS names,
         collect(CASE WHEN $_embedding IS NOT NULL THEN coalesce(node[$_embedding], []) END) AS vectors
}
RETURN groups, ids, keys, names, vectors
