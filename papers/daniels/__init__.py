"""Daniels et al. 2020: a concept bottleneck model on a WordNet hierarchy."""
