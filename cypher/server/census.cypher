// The graph's format version, and whether it holds anything but that.
OPTIONAL MATCH (meta:Synsight:Meta)
RETURN max(meta.format) AS format, COUNT { MATCH (node) } > count(meta) AS occupied
