MATCH (n:Staged) WHERE n:Synsight AND ($hubs OR COUNT { (n)--() } <= 200)
CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 2000 ROWS
