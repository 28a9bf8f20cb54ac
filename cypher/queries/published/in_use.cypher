// Those of some nodes that another owner than these has an edge to, from a place in some repository.
UNWIND $ids AS id
MATCH (n:Kg {workspace: $workspace, id: id})
WHERE EXISTS {
  MATCH (user:Kg)-[e]->(n)
  WHERE e.confidence IS NOT NULL AND coalesce(e.repo, user.repo) IS NOT NULL AND NOT user.owner IN $owners
}
RETURN collect(id) AS ids
