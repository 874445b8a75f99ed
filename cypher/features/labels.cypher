// The classes or the objects of a data set, each with its concept and whether the link to that is doubtful.
MATCH (label:Synsight) WHERE label.key STARTS WITH $scope AND (label:Class OR label:Object)
OPTIONAL MATCH (label)-[link:MEANS]->(c:Concept:Synsight)
RETURN label.key AS key, label.name AS name, c.id AS concept,
       coalesce(link.confidence < $doubtful, false) AS doubtful
ORDER BY key
