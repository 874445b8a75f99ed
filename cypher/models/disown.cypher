// A model that is replaced by other weights is no longer the parent of its repairs.
MATCH (:Synsight:Model {key: $model})<-[r:REPAIRED_FROM {source: 'model'}]-()
WHERE r.run <> $run
DELETE r
