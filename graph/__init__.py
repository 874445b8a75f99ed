"""Neo4j: the local server, the store, the readers of each source, and linking. No torch."""
