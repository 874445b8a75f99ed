"""Arrays in, arrays out. No Cypher, no driver."""
