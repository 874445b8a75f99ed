MATCH (:Synsight)-[edge {source: $name}]-()
WITH DISTINCT edge
SET edge.source = 'user_' + $name
RETURN count(edge) AS count
