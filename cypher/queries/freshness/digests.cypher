// One list reaches the client several times faster than a row for each file.
UNWIND $ids AS id
MATCH (file:Kg {workspace: $workspace, id: id})
RETURN collect([file.repo, file.path, file.digest]) AS files
