"""Liu et al. 2021: a network's features aligned with a knowledge graph."""
