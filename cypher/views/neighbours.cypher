// A node's neighbours.
MATCH (:Synsight {key: $key})-[edge]-(neighbour)
RETURN type(edge) AS edge, neighbour
LIMIT 60
