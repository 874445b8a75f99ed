UNWIND ['object', 'class'] AS kind
MATCH (n:Synsight) WHERE n.key STARTS WITH $scope + kind + '/'
  AND (n.unlinked OR EXISTS { (n)-[m:MEANS]->() WHERE coalesce(m.source, '') <> 'link' })
RETURN collect(n.key) AS keys
