// Delete the discarded nodes whose keys `explain` may use again. Other staged nodes may be a running job's.
MATCH (n:Staged) WHERE n:Synsight AND (n.key STARTS WITH 'prediction/' OR n.key STARTS WITH $ad_hoc)
CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 2000 ROWS
