"""The code of a worker process, which classifies nodes and compiles their catalogs."""
