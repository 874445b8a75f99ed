// $truths maps each class to the index of its output. A multi-label prediction is neither right nor wrong.
MATCH (p:Synsight) WHERE p.key STARTS WITH $scope AND p:Prediction AND p.positives IS NULL
WITH p, $truths[coalesce(p.label, '')] AS truth WHERE coalesce(p.truth, -1) <> coalesce(truth, -1)
MATCH (p)-[:PREDICTS]->(o:Output:Synsight)
SET p.truth = truth, p.correct = (o.index = truth)
RETURN count(p) AS changed
