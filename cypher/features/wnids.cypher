UNWIND $wnids AS wnid
MATCH (s:Synset {wnid: wnid}) WHERE s:Synsight
RETURN collect(wnid) AS wnids, collect(s.id) AS concepts
