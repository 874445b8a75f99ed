// The feature with this id; else those with this number, this caption, or a first name that is this word.
OPTIONAL MATCH (exact:Synsight {key: $scope + $text}) WHERE exact:Feature
RETURN CASE WHEN exact IS NOT NULL THEN [exact.key] ELSE COLLECT {
  MATCH (f:Synsight) USING INDEX f:Synsight(key) WHERE f.key STARTS WITH $scope AND f:Feature
    AND (toString(f.index) = $text OR toLower(f.name) = $plain
      OR EXISTS { (f)-[:DETECTS {rank: 1}]->(c) WHERE toLower(replace(c.name, '_', ' ')) = $plain })
  RETURN f.key ORDER BY f.column
} END AS keys
