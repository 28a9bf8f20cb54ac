// The files of a part in which a program starts.
MATCH (f:Kg {workspace: $workspace})
WHERE $first <= f.id <= $last AND f.role IN $roles AND f.language IS NOT NULL
  AND ($service IS NULL OR EXISTS { (f)-[:RUNS_IN]->(s) WHERE s.id = $service })
WITH f, COLLECT { MATCH (f)-[runs:RUNS_IN]->(s) WHERE runs.entry RETURN DISTINCT s.name ORDER BY s.name } AS services,
     COLLECT { MATCH (f)-[:CONTAINS*1..2]->(main) WHERE main.entry IN ['main', 'script'] RETURN main.line ORDER BY main.line } AS lines
WHERE size(services) > 0 OR size(lines) > 0 OR f.entry IN ['script', 'command']
RETURN f.repo AS repo, f.path AS path, lines[0] AS line, services, f.language AS language,
       COUNT { (f)-[:IMPORTS]->(:File) } AS imports
