// The splits that were drawn at random when each data set was ingested. Null where that was not recorded.
MATCH (d:Dataset:Synsight)
RETURN d.key AS key, d.drawn AS drawn
