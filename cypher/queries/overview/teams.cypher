// The teams that look after the files of a part.
MATCH (team:Kg {workspace: $workspace})
WHERE team.id STARTS WITH 'team:'
MATCH (team)<-[edge:MAINTAINED_BY]-(f:File)
WHERE $first <= f.id <= $last AND ($service IS NULL OR EXISTS { (f)-[:RUNS_IN]->(s) WHERE s.id = $service })
WITH team, edge, f
ORDER BY f.id
WITH team, collect(edge) AS edges, collect(DISTINCT f.repo + '/' + f.path) AS files
RETURN team.name AS name, edges[0].repo AS repo, edges[0].path AS path, edges[0].line AS line,
       all(edge IN edges WHERE edge.optional IS NOT NULL) AS optional, files[..$most] AS files, size(files) AS files_total
ORDER BY files_total DESC, name
