// The outputs of the models whose keys start with $scope. A user corrected those that are `settled`.
MATCH (m:Model:Synsight) WHERE m.key STARTS WITH $scope
MATCH (m)<-[:OF]-(o:Output:Synsight)
WITH m, o, head([(o)-[link:MEANS]->(:Concept) | link]) AS link
WITH m, o, link, endNode(link) AS concept,
     link IS NOT NULL AND coalesce(link.source, '') <> 'model' AS by_hand
RETURN m.name AS model, o.key AS key, o.name AS name, o.wnid AS wnid, concept.id AS synset, concept.gloss AS gloss,
       link.confidence AS confidence, by_hand, COUNT { (o)<-[:PREDICTS]-(:Prediction) } AS images,
       by_hand OR coalesce(link.confidence = 1.0, link IS NULL AND o.unlinked, false) AS settled
ORDER BY model, o.index
