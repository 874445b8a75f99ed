MATCH (c:Concept) WHERE c:Synsight AND NOT c.id STARTS WITH 'phrase/'
RETURN collect(c.id) AS ids, collect(coalesce(c.name, c.id)) AS names,
       collect(coalesce(c.lemmas, [])) AS lemmas, collect(coalesce(c.gloss, '')) AS glosses
