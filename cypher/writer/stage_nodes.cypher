UNWIND range(0, size($key) - 1) AS i
CREATE (n:Synsight:Staged {<properties>})
RETURN collect(id(n)) AS ids
