// The model `places` takes a dining room for a kitchen, by its regions, and another room.jpg for a bar, by a feature.
CREATE (:Synsight:Meta {name: 'Synsight', format: 1}),
  (model:Synsight:Model {name: 'places'}), (animals:Synsight:Model {name: 'animals'}),
  (kitchen:Synsight:Output {name: 'kitchen', key: 'model/places/output/0'})-[:OF]->(model),
  (bar:Synsight:Output {name: 'bar', key: 'model/places/output/1'})-[:OF]->(model),
  (:Synsight:Feature {name: 'web'})-[:SUPPORTS {weight: 9}]->(:Synsight:Output {name: 'barn spider'})-[:OF]->(animals),
  (image:Synsight:Image {name: 'room.jpg', path: 'a/room.jpg', key: 'dataset/rooms/image/a/room.jpg',
    embedding_1: [0.5, 0.5], confidence: 0.1, prediction: 'barn spider', predicted_by: 'animals'}),
  (twin:Synsight:Image {name: 'room.jpg', path: 'b/room.jpg', key: 'dataset/rooms/image/b/room.jpg'}),
  (image)-[:LABELLED]->(:Synsight:Class {name: 'dining room'}),
  (image)<-[:ABOUT]-(p:Synsight:Prediction {name: 'kitchen', model: 'places', confidence: 0.8, correct: false,
    key: 'prediction/places/dataset/rooms/image/a/room.jpg'})-[:PREDICTS]->(kitchen),
  (twin)<-[:ABOUT]-(q:Synsight:Prediction {name: 'bar', model: 'places', confidence: 0.7})-[:PREDICTS]->(bar),
  (q)-[:BECAUSE {contribution: 1.0}]->(:Synsight:Feature {name: 'bottle'})-[:SUPPORTS {weight: 1}]->(bar)
FOREACH (name IN ['artifact', 'furnishing', 'furniture', 'seat', 'chair', 'armchair', 'recliner', 'table', 'cabinet',
                  'leg', 'appliance', 'stove'] |
  CREATE (:Synsight:Concept:Synset {id: name + '.n.01', name: name}))
FOREACH (pair IN [['furnishing', 'artifact'], ['furniture', 'furnishing'], ['seat', 'furniture'], ['chair', 'seat'],
                  ['armchair', 'chair'], ['recliner', 'armchair'], ['table', 'furniture'], ['cabinet', 'furniture'],
                  ['stove', 'appliance']] |
  MERGE (child:Synset {name: pair[0]}) MERGE (parent:Synset {name: pair[1]}) CREATE (child)-[:IS_A]->(parent))
WITH model, kitchen, p, image
MATCH (stove:Synset {name: 'stove'}), (table:Synset {name: 'table'}), (leg:Synset {name: 'leg'})
CREATE (table)-[:HAS_PART]->(leg),
  (p)-[:RELIES_ON {name: 'stove', contribution: 4.256789}]->(stove),
  (p)-[:RELIES_ON {name: 'table', contribution: -1.5}]->(table),
  (finding:Synsight:Finding {model: 'places', rank: 1, shortcut: true, verdict: 'shortcut', effect: 0.4}),
  (slice:Synsight:Slice {model: 'places', rank: 1, name: 'kitchen, with table', accuracy: 0.5, rest: 0.9, images: 40})
FOREACH (found IN [finding, slice] |
  CREATE (kitchen)<-[:CONCERNS]-(found)-[:NAMES {rank: 1}]->(table), (found)-[:SEEN_IN {rank: 1}]->(image))
WITH model, kitchen, p, ['stove', 'cabinet', 'table', 'recliner'] AS names
UNWIND range(0, 3) AS i
MATCH (concept:Synset {name: names[i]})
CREATE (p)-[:BECAUSE {contribution: 5.0 - i}]->(feature:Synsight:Feature {name: names[i]})-[:OF]->(model),
  (feature)-[:SUPPORTS {weight: 5.0 - i}]->(kitchen),
  (feature)-[:DETECTS {rank: 1, status: CASE names[i] WHEN 'cabinet' THEN 'refuted' ELSE 'verified' END}]->(concept)
