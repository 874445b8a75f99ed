// Replace the SHOWS edges of each image, unless it has got another file meanwhile.
UNWIND $rows AS row
MATCH (image:Synsight {key: row.key}) WHERE image:Image AND image.sha256 = row.sha256
SET image.shows_digest = row.digest
FOREACH (old IN [(image)-[edge:SHOWS {source: 'annotate'}]->() | edge] | DELETE old)
WITH image, row
UNWIND row.edges AS edge
MATCH (concept:Synsight {key: edge[0]}) WHERE concept:Concept
CREATE (image)-[:SHOWS {
  source: 'annotate', name: edge[1], score: edge[2], area: edge[3], x: edge[4], y: edge[5]
}]->(concept)
