// The versions of some packages that other repositories than these ask for.
UNWIND $ids AS id
MATCH (file)-[e:IMPORTS]->(:Kg {workspace: $workspace, id: id})
WHERE e.version IS NOT NULL AND NOT file.repo IN $repos
RETURN id, collect(DISTINCT e.version) AS versions
