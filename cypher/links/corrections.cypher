// The labels under $scopes that a user linked or unlinked. One that has left its data set is not `present`.
UNWIND $scopes AS scope
UNWIND $kinds AS kind
MATCH (n:Synsight) WHERE n.key STARTS WITH scope + kind + '/' AND NOT n:Staged
WITH scope, kind, n, [(n)-[m:MEANS]->(c) WHERE coalesce(m.source, '') <> 'link' | c] AS meant
WHERE n.unlinked OR size(meant) > 0
RETURN scope, kind, n.key AS key, n.name AS name, head([c IN meant WHERE c:Synset | c.id]) AS synset,
       NOT n:Retired AS present
ORDER BY key
