MATCH (run:Run) WHERE run:Synsight
RETURN collect(run.embedding) AS names
