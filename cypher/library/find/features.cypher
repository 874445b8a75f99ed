// By id if one has it, else by number or name. A name may read `zebra (equine)?` or `zebra, fence`.
OPTIONAL MATCH (exact:Synsight {key: $scope + $text}) WHERE exact:Feature
RETURN CASE WHEN exact IS NOT NULL THEN [exact.key] ELSE COLLECT {
  MATCH (f:Synsight) USING INDEX f:Synsight(key) WHERE f.key STARTS WITH $scope AND f:Feature
    AND (toString(f.index) = $text
      OR $plain IN [toLower(f.name), rtrim(split(toLower(f.name), [' (', ', '])[0], '?')])
  RETURN f.key ORDER BY f.column
} END AS keys
