UNWIND $names AS name
MATCH (n:Kg {workspace: $workspace, name: name})
RETURN n.id AS id, name, n.qualified_name AS qualified_name, n.path AS path, n.role AS role, n.kind AS kind
