// The data sets that a model has been audited on.
MATCH (:Synsight {key: $model})<-[:AUDITS]-(a:Audit:Synsight)
RETURN collect(DISTINCT a.dataset) AS datasets
