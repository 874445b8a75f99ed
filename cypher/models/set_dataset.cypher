MATCH (m:Synsight:Model {key: $model})
SET m.dataset = $dataset
