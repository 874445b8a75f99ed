// A concept's longest way to the top of WordNet, the most general first.
MATCH path = (:Synsight {key: $key})-[:IS_A|MEANS]->(:Synset)(()-[:IS_A]->(:Synset))*(top)
WHERE NOT (top)-[:IS_A]->()
RETURN reverse([n IN tail(nodes(path)) | n {.id, .name}]) AS ancestors
ORDER BY length(path) DESC LIMIT 1
