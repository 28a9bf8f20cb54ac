MATCH (n:Kg {workspace: $workspace}) WHERE n.id IS NOT NULL
RETURN n.id AS id, [label IN labels(n) WHERE label IN $labels][0] AS label, n.owner AS owner,
       [key IN $keys WHERE n[key] IS NOT NULL | [key, n[key]]] AS properties
