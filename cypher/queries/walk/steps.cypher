// Each neighbour once, with the edges that lead to it.
UNWIND $ids AS id
MATCH (n:Kg {workspace: $workspace, id: id})
CALL (n) {
  MATCH (n)<-[e]-(m) WHERE type(e) IN $inward RETURN e, m, true AS inward
  UNION ALL
  MATCH (n)-[e]->(m) WHERE type(e) IN $outward RETURN e, m, false AS inward
}
WITH m, collect([id, type(e), inward, e.confidence, e.line, properties(e)]) AS ways
RETURN [m.id, [label IN labels(m) WHERE NOT label STARTS WITH 'Kg'][0], m.name, m.kind, m.qualified_name, m.role,
        m.repo, m.path, m.line, m.end_line, m.entry, m.environment] AS node, ways
