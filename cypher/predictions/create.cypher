UNWIND $rows AS row
MATCH (image:Synsight {key: row[1]})
MATCH (output) WHERE id(output) = row[2]
CREATE (p:Synsight:Prediction {
  key: row[0], name: output.name, model: $model, sha256: image.sha256, label: row[3], confidence: row[4],
  correct: row[5], unfamiliar: row[6], logit: row[7], bias: row[8], rest: row[9], truth: row[15],
  positives: row[16]
})
CREATE (image)<-[:ABOUT {source: 'explain'}]-(p)-[:PREDICTS {source: 'explain'}]->(output)
SET image.prediction = output.name, image.confidence = row[4], image.predicted_by = $model
WITH p, image, row[10] AS vector, row[11] AS features, row[12] AS activations, row[13] AS contributions, row[14] AS peaks
CALL db.create.setNodeVectorProperty(image, $embedding, vector)
UNWIND range(0, size(features) - 1) AS i
MATCH (feature) WHERE id(feature) = features[i]
CREATE (p)-[:BECAUSE {
  source: 'explain', activation: activations[i], contribution: contributions[i], x: peaks[i][0], y: peaks[i][1]
}]->(feature)
