// Each of $edges is a source, a type and a target.
UNWIND $edges AS edge
MATCH (n:Kg {workspace: $workspace, id: edge[0]})-[e]->(m)
WHERE type(e) = edge[1] AND m.id = edge[2]
RETURN edge, properties(e) AS properties
