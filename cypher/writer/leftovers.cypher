MATCH (n:Staged) WHERE n:Synsight
RETURN count(n) AS count,
       collect(CASE WHEN n.key =~ 'model/[^/]*/run/.*' THEN n {.folder, .embedding} END) AS runs
