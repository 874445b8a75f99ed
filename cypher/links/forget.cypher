// Take corrections off the labels that have passed them on. An edge that a user drew stays.
UNWIND $keys AS key
MATCH (n:Synsight {key: key})
REMOVE n.unlinked
FOREACH (old IN [(n)-[m:MEANS {source: 'correction'}]->() | m] | DELETE old)
