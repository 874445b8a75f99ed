"""Choose the WordNet sense of a name."""
