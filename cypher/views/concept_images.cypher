// Some images of a concept or any kind of it, by people's labels or by what `annotate` saw.
MATCH (:Concept:Synsight {id: $concept})<-[:IS_A*0..]-(kind:Concept)
WITH DISTINCT kind
CALL (kind) {
  MATCH (kind)<-[:MEANS]-(label:Object|Class)<-[:CONTAINS|LABELLED]-(image:Image&Synsight) WHERE image.sha256 <> ''
  RETURN image, label, '' AS mark, CASE WHEN label:Class THEN 2 ELSE 0.5 END AS score LIMIT $limit
  UNION ALL
  MATCH (kind)<-[seen:SHOWS]-(image:Image&Synsight)
  WITH image, seen LIMIT 200
  RETURN image, null AS label, kind.id AS mark, seen.score AS score ORDER BY score DESC LIMIT $limit
}
WITH * LIMIT 20 * $limit
// Each kind has its turn, with its surest image first. A listed object may be tiny, so a class counts for more.
WITH * ORDER BY score DESC
WITH kind, collect(image {.key, .name, mark, score, label: CASE WHEN label.name =~ 'n\\d{8}' THEN kind.name
                                                                ELSE coalesce(label.name, kind.name) END}) AS tiles
UNWIND range(0, size(tiles) - 1) AS turn
WITH tiles[turn] AS tile, turn ORDER BY turn, tile.score DESC
WITH tile.key AS key, head(collect(tile)) AS tile LIMIT $limit
RETURN key, tile.name AS name, tile.label AS label, tile.mark AS mark
