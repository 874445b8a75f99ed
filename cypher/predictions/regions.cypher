// Replace the regions of each prediction whose annotation has changed. What they leave of the logit is unnamed.
UNWIND $rows AS row
MATCH (p:Synsight {key: row.key})-[:PREDICTS]->(answer:Output)
WHERE answer.index = row.output AND coalesce(p.annotation, '') <> row.digest
CALL (p) { MATCH (p)-[old:RELIES_ON {source: 'explain'}]->() DELETE old }
CALL (p, row) {
  UNWIND row.parts AS part
  MATCH (c:Synsight {key: part[0]}) WHERE c:Concept
  CREATE (p)-[:RELIES_ON {
    source: 'explain', name: part[1], contribution: part[2], lead: part[3], area: part[4], x: part[5], y: part[6]
  }]->(c)
  RETURN sum(part[2]) AS named, count(c) AS count
}
SET p.unnamed = p.logit - p.bias - named, p.estimated = row.estimated, p.rival = row.rival,
    p.annotation = CASE WHEN count = size(row.parts) THEN row.digest END
