// What the images of a data set's labels say about their senses.
UNWIND ['object/', 'class/'] AS kind
MATCH (label:Synsight) WHERE label.key STARTS WITH $scope + kind AND label.seen IS NOT NULL AND NOT label:Staged
RETURN label.key AS key, label.seen AS seen
