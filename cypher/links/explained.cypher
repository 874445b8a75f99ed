// Which of these key prefixes have a prediction.
UNWIND $scopes AS scope
WITH scope WHERE EXISTS { MATCH (p:Synsight) WHERE p.key STARTS WITH scope AND p:Prediction }
RETURN collect(scope) AS scopes
