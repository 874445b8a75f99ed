// A node with very many edges would not fit one transaction.
MATCH (n:Staged)-[r]-() WHERE n:Synsight AND COUNT { (n)--() } > 200
CALL (r) { DELETE r } IN TRANSACTIONS OF 50000 ROWS
