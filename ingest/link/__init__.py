"""The link stage: the graph from the facts of all files. It is deterministic, and never reads Neo4j.

`linker` runs an update, `phases` lists what is done for each file, and `join` puts the files together.
"""
