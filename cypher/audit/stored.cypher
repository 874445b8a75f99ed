MATCH (a:Audit) WHERE a:Synsight
RETURN a.key AS key, a.name AS name, a.model AS model, a.dataset AS dataset, a.basis AS basis
ORDER BY key
