MATCH (:Synsight:Feature)-[r:FIRES_ON {source: 'align'}]->(image:Synsight)
SET r.sha256 = image.sha256
