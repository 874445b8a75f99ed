MATCH (i:Synsight) WHERE i.key STARTS WITH $scope AND i:Image AND i.sha256 IS NOT NULL
RETURN collect(coalesce(i.path, '')) AS paths, collect(i.sha256) AS hashes
