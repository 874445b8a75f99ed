// A model's answer for an image, with its reasons by region and by feature.
MATCH (:Synsight {key: $image})<-[:ABOUT]-(p:Prediction:Synsight {model: $model})-[:PREDICTS]->(:Output)-[:OF]->(m)
RETURN p.name AS prediction, p.confidence AS confidence, p.correct AS correct, p.unnamed AS unnamed,
coalesce(head([(m)<-[:OF]-(o:Output {index: p.truth}) | o.name]), p.label) AS label, COLLECT {
  MATCH (p)-[r:RELIES_ON {source: 'explain'}]->(c:Concept)
  RETURN r {.name, .contribution, .lead, .area, .x, .y, concept: c.id, hierarchy: []} ORDER BY r.contribution DESC
} AS regions, COLLECT {
  MATCH (p)-[b:BECAUSE]->(f:Feature:Synsight)
  RETURN b {.contribution, .activation, name: f.name, feature: f.id, hierarchy: []} ORDER BY b.contribution DESC
} AS reasons
