// The outputs in $scope that mean one of these concepts.
UNWIND $keys AS key
MATCH (c:Synsight {key: key})
MATCH (c)<-[:MEANS]-(o:Output:Synsight) WHERE o.key STARTS WITH $scope
RETURN DISTINCT o.key AS key, o.name AS name, o.index AS index, o.wnid AS wnid
ORDER BY index
