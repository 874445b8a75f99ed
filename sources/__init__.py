"""Readers that turn files into plain records. They never touch the graph."""
