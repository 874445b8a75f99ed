CALL () {
<edges>
}
UNWIND r AS edge
WITH DISTINCT edge WHERE edge IS NOT NULL
WITH collect(edge) AS edges
RETURN edges,
       COLLECT { UNWIND edges AS edge UNWIND [startNode(edge), endNode(edge)] AS node RETURN DISTINCT node } AS nodes
