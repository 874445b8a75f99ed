// Retired images lose the columns too, or these would later pass for a user's properties.
MATCH (i:Synsight) WHERE i.key STARTS WITH $scope
FOREACH (name IN $names | REMOVE i[name])
