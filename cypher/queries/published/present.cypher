UNWIND $ids AS id
MATCH (n:Kg {workspace: $workspace, id: id})
RETURN collect(id) AS ids
