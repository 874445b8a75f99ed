// What the last audit of a model found in a data set: its findings or its slices, the worst first.
// What it could not tell is kept past the limit: classes that were not audited come last, and must be counted.
MATCH (:Model:Synsight {name: $model})<-[:AUDITS]-(a:Audit:Synsight {dataset: $dataset, kind: $kind})
RETURN a.notes AS notes, COLLECT {
  MATCH (a)-[:FOUND]->(f:Synsight)
  WHERE f.rank <= $limit OR f.verdict = 'cannot tell'
  WITH f ORDER BY f.rank
  RETURN f {.*, concepts: COLLECT {
    MATCH (f)-[names:NAMES]->(c:Concept) RETURN c.id ORDER BY names.rank
  }, examples: COLLECT {
    MATCH (f)-[seen:SEEN_IN]->(i:Image) WHERE f.rank <= $pictured AND seen.rank <= 6
    RETURN i {.key, .name, mask: seen.mask, area: seen.area, correct: seen.correct} ORDER BY seen.rank
  }}
} AS found
