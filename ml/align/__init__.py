"""Aligners, which put the nodes of two graphs in one embedding space."""
