UNWIND ['object/', 'class/'] AS kind
MATCH (label:Synsight) WHERE label.key STARTS WITH $scope + kind AND (label:Object OR label:Class)
SET label.seen = $seen[label.key]
