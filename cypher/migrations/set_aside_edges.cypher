// An edge that a user made has no source of ours, and stays as it is.
MATCH (:Synsight)-[r:<owner>]->() WHERE r.source IN ['model', 'align'] AND r[$name] IS NOT NULL
SET r['user_' + $name] = r[$name]
REMOVE r[$name]
RETURN count(r) AS count
