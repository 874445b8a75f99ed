UNWIND $keys AS key
MATCH (i:Synsight:Image {key: key})
RETURN key, i[$name] AS value
