// Take nodes out of the graph. One that holds something of a user's is kept, under the label Retired.
UNWIND $ids AS id
MATCH (n) WHERE id(n) = id
WITH n, NOT n:Run AND (
  any(label IN labels(n) WHERE $by_label[label] IS NULL)
  OR any(name IN keys(n) WHERE NOT name IN $embeddings AND none(label IN labels(n) WHERE name IN $by_label[label]))
  OR EXISTS { (n)-[r]-() WHERE NOT coalesce(r.source, '') IN $sources }
) AS keep
REMOVE n:<labels>
FOREACH (_ IN CASE WHEN keep THEN [1] ELSE [] END | SET n:Retired)
FOREACH (_ IN CASE WHEN keep THEN [] ELSE [1] END | SET n:Staged)
