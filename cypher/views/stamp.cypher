// Numbers that change whenever a data set, or a model's predictions for it, do.
MATCH (d:Synsight {key: $dataset})
CALL () {
  MATCH (p:Synsight) USING INDEX p:Synsight(key) WHERE p.key STARTS WITH $scope AND p:Prediction
  RETURN count(*) AS predictions, sum(p.truth + 1) AS truths
}
RETURN d.name AS dataset, d.root AS root, d.digest AS digest, predictions, truths,
       COUNT { (d)<-[:IN]-(i:Image) WHERE i.sha256 <> '' } AS images
