// The repaired models: each one's parent, the context that it does without, and its worst group before and after.
// If empty: No model has been repaired; `synsight repair MODEL` does that.
MATCH (new:Model:Synsight)-[r:REPAIRED_FROM]->(parent:Model:Synsight)
RETURN new.name AS model, parent.name AS parent, r.without AS without, r.verdict AS verdict,
       r.worst_before AS worst_before, r.worst_after AS worst_after
ORDER BY parent, model
