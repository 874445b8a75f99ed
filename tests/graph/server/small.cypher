// One model that takes a dining room for a kitchen.
CREATE (:Synsight:Meta {name: 'Synsight', format: 1}),
  (model:Synsight:Model {name: 'places'}),
  (kitchen:Synsight:Output {name: 'kitchen'})-[:OF]->(model),
  (image:Synsight:Image {name: 'room.jpg'})-[:IN]->(:Synsight:Dataset {name: 'rooms'}),
  (image)<-[:ABOUT]-(p:Synsight:Prediction {name: 'kitchen', model: 'places', confidence: 0.8, correct: false}),
  (p)-[:PREDICTS]->(kitchen)
FOREACH (name IN ['artifact', 'furnishing', 'furniture', 'seat', 'chair', 'table', 'cabinet', 'leg', 'back',
                  'appliance', 'stove', 'refrigerator', 'fixture', 'sink', 'shelf'] |
  CREATE (:Synsight:Concept:Synset {id: name + '.n.01', name: name}))
FOREACH (pair IN [['furnishing', 'artifact'], ['furniture', 'furnishing'], ['seat', 'furniture'],
                  ['chair', 'seat'], ['table', 'furniture'], ['cabinet', 'furniture'], ['stove', 'appliance'],
                  ['refrigerator', 'appliance'], ['sink', 'fixture']] |
  MERGE (child:Synset {name: pair[0]}) MERGE (parent:Synset {name: pair[1]}) CREATE (child)-[:IS_A]->(parent))
FOREACH (name IN ['leg', 'back'] |
  MERGE (chair:Synset {name: 'chair'}) MERGE (part:Synset {name: name}) CREATE (chair)-[:HAS_PART]->(part))
WITH model, kitchen, p, ['stove', 'refrigerator', 'cabinet', 'sink', 'table', 'chair', 'shelf'] AS names
UNWIND range(0, 6) AS i
MATCH (concept:Synset {name: names[i]})
CREATE (p)-[:BECAUSE {contribution: 5.0 - i}]->(feature:Synsight:Feature {name: names[i]})-[:OF]->(model),
  (feature)-[:SUPPORTS {weight: 5.0 - i}]->(kitchen),
  (feature)-[:DETECTS {rank: 1, auc: 0.9}]->(concept)
