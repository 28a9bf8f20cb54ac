// The edges from code to a node, to the methods that it overrides, and to its constructors.
MATCH (centre:Kg {workspace: $workspace, id: $id})
CALL (centre) {
  MATCH (centre)-[:OVERRIDES*0..]->(used) RETURN used
  UNION
  MATCH (centre)-[:CONTAINS]->(used:Symbol)
  WHERE centre:Symbol AND (used.kind = 'constructor' OR used.name IN $constructors OR used.name = centre.name)
  RETURN used
}
MATCH (used)<-[edge]-(n)
WHERE type(edge) IN $types
RETURN type(edge) AS type, properties(edge) AS properties, n.repo AS repo, n.path AS path,
       CASE WHEN used <> centre AND NOT (centre)-[:CONTAINS]->(used) THEN used.qualified_name END AS through,
       n {.id, .name, .kind, .qualified_name, .role, .repo, .path, .line, .end_line,
          label: [label IN labels(n) WHERE NOT label STARTS WITH 'Kg'][0]} AS node
