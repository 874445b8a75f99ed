"""One module per job: read a subgraph, call ml, write back. Also the Python API."""
