// By id if one has it, else by number or name.
OPTIONAL MATCH (exact:Synsight {key: $scope + $text}) WHERE exact:Feature
RETURN CASE WHEN exact IS NOT NULL THEN [exact.key] ELSE COLLECT {
  MATCH (f:Synsight) USING INDEX f:Synsight(key) WHERE f.key STARTS WITH $scope AND f:Feature
    AND (toString(f.index) = $text OR toLower(replace(f.name, '_', ' ')) = $plain)
  RETURN f.key ORDER BY f.column
} END AS keys
