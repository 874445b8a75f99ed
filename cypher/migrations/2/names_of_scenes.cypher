// A scene model's feature has one concept, the one that it was trained on, which is shown whatever its status.
MATCH (:Feature:Synsight)-[d:DETECTS {source: 'model'}]->()
SET d.rank = 1, d.status = CASE WHEN d.verified THEN 'verified' WHEN d.p IS NULL THEN 'untested' ELSE 'refuted' END
