// Format 1 cached totals in Summary nodes. One that holds something of a user's stays, as Retired.
MATCH (s:Summary:Synsight)
WITH s, ['predictions', 'images', 'confidences', 'features', 'uses', 'contributions',
         'errors', 'culprits', 'error_confidences'] AS totals
CALL (s) { MATCH (s)-[r:SUMMARISES {source: 'explain'}]->() WHERE keys(r) = ['source'] DELETE r }
FOREACH (name IN totals | REMOVE s[name])
REMOVE s:Summary
WITH s, size(labels(s)) > 1 OR any(name IN keys(s) WHERE NOT name IN ['key', 'name']) OR EXISTS { (s)--() } AS keep
FOREACH (_ IN CASE WHEN keep THEN [1] END | SET s:Retired)
FOREACH (_ IN CASE WHEN NOT keep THEN [1] END | DELETE s)
