// What some owners have. A user's own edges have no confidence, or end outside kg's graph.
UNWIND $owners AS key
MATCH (owner:KgOwner {of: $workspace, key: key})
USING INDEX SEEK owner:KgOwner(of, key)
RETURN key, owner.home AS home, COLLECT {
  MATCH (n:Kg {workspace: $workspace, owner: key})
  RETURN [
    [label IN labels(n) WHERE label IN $labels][0],
    [name IN keys(n) WHERE NOT name STARTS WITH $embedding_prefix | [name, n[name]]],
    [(n)-[e]->(m:Kg) WHERE e.confidence IS NOT NULL | [elementId(e), type(e), m.id, m.owner, properties(e)]]
  ]
} AS nodes
