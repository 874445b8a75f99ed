// An image: its labels, what `annotate` saw in it, and each model's answer, the latest first.
MATCH (i:Synsight {key: $image})-[:IN]->(d:Dataset:Synsight)
RETURN i.key AS key, i.name AS name, i.split AS split, d.name AS dataset, COLLECT {
  MATCH (i)-[:LABELLED|CONTAINS]->(label:Synsight)
  OPTIONAL MATCH (label)-[:MEANS]->(c:Concept)
  RETURN {name: CASE WHEN label.name =~ 'n\\d{8}' THEN coalesce(c.name, label.name) ELSE label.name END, id: c.id}
  ORDER BY label:Object, label.name LIMIT 40
} AS labels, COLLECT {
  MATCH (i)-[seen:SHOWS]->(c:Concept) RETURN {name: coalesce(seen.name, c.name), id: c.id} ORDER BY seen.area DESC
} AS shows, COLLECT {
  MATCH (i)<-[:ABOUT]-(p:Prediction:Synsight)
  RETURN p {.model, .name, .confidence} ORDER BY p.model = i.predicted_by DESC, p.model
} AS answers
