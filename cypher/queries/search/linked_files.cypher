MATCH (n:Kg {workspace: $workspace, id: $id})-[:IMPORTS|CHANGES_WITH]-(m:File)
RETURN collect(DISTINCT m.repo + '/' + m.path) AS files
