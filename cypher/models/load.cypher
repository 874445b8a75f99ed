MATCH (m:Synsight:Model {key: $model})
RETURN m {.kind, .run, .folder, .settings, .seed, .dataset, .network, .features, .outputs,
          .alignment, .aligned_folder, .aligned_embedding} AS model,
       [(m)<-[:OF]-(f:Feature:Synsight) | [f.column, f.key, f.layer, f.index, f.name]] AS features,
       [(m)<-[:OF]-(o:Output:Synsight) | [
         o.index, o.key, o.name, head([(o)-[:MEANS]->(c:Concept) | c.id]), o.wnid,
         head([(o)-[link:MEANS]->(:Concept) | link.confidence])
       ]] AS outputs
