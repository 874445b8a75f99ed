// The models, with their size and how many images each has explained.
MATCH (m:Model:Synsight)
RETURN m.name AS model, m.kind AS kind, m.dataset AS dataset, m.features AS features, m.outputs AS outputs,
       m.aligned_embedding IS NOT NULL AS aligned,
       COUNT { (m)<-[:OF]-(:Output:Synsight)<-[:PREDICTS]-(:Prediction:Synsight) } AS predictions
ORDER BY model
