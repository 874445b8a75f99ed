// The model that this one was repaired from, and then those that were repaired from it.
MATCH (m:Model:Synsight {name: $model})-[repair:REPAIRED_FROM]-(other:Model:Synsight)
RETURN other.name AS model, startNode(repair) = m AS parent, coalesce(repair.without, []) AS without,
       repair.verdict AS verdict, repair.worst_before AS worst_before, repair.worst_after AS worst_after
ORDER BY parent DESC, model
