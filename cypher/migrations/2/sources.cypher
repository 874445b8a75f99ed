// Edges of the source `annotate` are Synsight's from this format on, so any that exist are a user's.
MATCH (:Synsight)-[edge {source: 'annotate'}]-()
SET edge.source = 'user_annotate'
