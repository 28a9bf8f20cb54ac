UNWIND $rows AS id
MATCH (n:Kg {workspace: $workspace, id: id})
WHERE n.reachable = false
REMOVE n.reachable
