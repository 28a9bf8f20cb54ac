"""The search stage: keyword terms, sections and vectors for the nodes that linking made."""
