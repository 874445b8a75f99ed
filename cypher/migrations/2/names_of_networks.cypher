// Give each name of a network's feature a status and a rank. Format 1 recorded the first name only in the
// feature's caption: `zebra`, `zebra (equine)` or `zebra, fence`, with a final `?` if it was untested.
MATCH (f:Feature:Synsight)-[d:DETECTS {source: 'align'}]->(c)
WITH f, d, c, f.name IN [c.name, c.name + '?']
  OR f.name STARTS WITH c.name + ' (' OR f.name STARTS WITH c.name + ', ' AS shown
WITH f, d, c, coalesce(shown, false) AS shown
ORDER BY shown DESC, d.verified DESC, d.images IS NULL DESC, d.kind = 'general', d.auc DESC, c.key
WITH f, collect(d) AS names, collect(shown)[0] AS captioned
// Format 1 kept one test for each concept, so a captioned name may have lost the test that it passed.
WITH names, [d IN names WHERE d.verified OR d.images IS NULL OR (captioned AND d = names[0])] AS ranked
FOREACH (d IN names | SET d.status = 'refuted')
WITH ranked
UNWIND range(1, size(ranked)) AS rank
WITH ranked[rank - 1] AS d, rank
SET d.rank = rank, d.status = CASE WHEN d.verified THEN 'verified' ELSE 'untested' END
