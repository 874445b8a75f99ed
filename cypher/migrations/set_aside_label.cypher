MATCH (n:Synsight:<owner>)
SET n:<renamed>
REMOVE n:<owner>
RETURN count(n) AS count
