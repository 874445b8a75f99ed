// Replace the SHOWS edges of each image, unless it has got another file meanwhile.
// Its predictions were split over the old regions, and lose that split.
UNWIND $rows AS row
MATCH (image:Synsight {key: row.key}) WHERE image:Image AND image.sha256 = row.sha256
SET image.shows_digest = row.digest
WITH image, row
CALL (image) { MATCH (image)-[old:SHOWS {source: 'annotate'}]->() DELETE old }
CALL (image, row) {
  UNWIND row.edges AS edge
  MATCH (concept:Synsight {key: edge[0]}) WHERE concept:Concept
  CREATE (image)-[:SHOWS {
    source: 'annotate', name: edge[1], score: edge[2], area: edge[3], x: edge[4], y: edge[5]
  }]->(concept)
}
WITH image
MATCH (image)<-[:ABOUT]-(p:Prediction:Synsight) WHERE p.unnamed IS NOT NULL
REMOVE p.unnamed, p.estimated, p.rival, p.annotation
FOREACH (old IN [(p)-[edge:RELIES_ON {source: 'explain'}]->() | edge] | DELETE old)
RETURN collect(DISTINCT p.model) AS models
