"""The Neo4j server that Synsight installs and manages."""
