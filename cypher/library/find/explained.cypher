// One row if all of $models have explained one same image; with $judged, one that is predicted rightly or wrongly.
MATCH (:Model:Synsight {name: $models[0]})<-[:OF]-(:Output:Synsight)<-[:PREDICTS]-(p:Prediction:Synsight)
WHERE NOT $judged OR p.correct IS NOT NULL
MATCH (p)-[:ABOUT]->(image:Image:Synsight)-[:IN]->(d:Dataset:Synsight)
WHERE ($dataset IS NULL OR d.name = $dataset)
  AND all(model IN $models WHERE EXISTS { (image)<-[:ABOUT]-(:Prediction:Synsight {model: model}) })
RETURN true AS found LIMIT 1
