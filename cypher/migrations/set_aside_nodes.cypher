MATCH (n:Synsight:<owner>) WHERE n[$name] IS NOT NULL
SET n['user_' + $name] = n[$name]
REMOVE n[$name]
RETURN count(n) AS count
