// The services that run the files of a part.
MATCH (f:Kg {workspace: $workspace})
WHERE $first <= f.id <= $last
MATCH (f)-[:RUNS_IN]->(s)
RETURN DISTINCT s.id AS id
