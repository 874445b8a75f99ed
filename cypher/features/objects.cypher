// The linked objects in each image of a data set.
MATCH (:Synsight:Dataset {key: $dataset})<-[:IN]-(i:Image:Synsight) WHERE i.sha256 IS NOT NULL
MATCH (i)-[:CONTAINS]->(o:Object) WHERE EXISTS { (o)-[:MEANS]->(:Concept:Synsight) }
RETURN collect(i.key) AS images, collect(o.key) AS objects
