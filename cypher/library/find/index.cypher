CREATE FULLTEXT INDEX synsight_lemmas IF NOT EXISTS FOR (n:Synset) ON EACH [n.lemmas]
