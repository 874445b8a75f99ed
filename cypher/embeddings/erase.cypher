MATCH (n:Synsight) WHERE n[$property] IS NOT NULL
CALL (n) { REMOVE n[$property] } IN TRANSACTIONS OF 10000 ROWS
