UNWIND $ids AS id
MATCH ()-[r]->() WHERE id(r) = id
DELETE r
