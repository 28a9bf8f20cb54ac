MATCH (n:LABEL)
WHERE n.workspace = $workspace
RETURN collect(properties(n)) AS nodes
