// Until now, people labelled every concept of a concept bottleneck model.
MATCH (:Synsight:Model {kind: 'scenes'})<-[:OF]-(f:Synsight:Feature)
SET f.labelled_by = 'people'
