// Imports between folders, with the keys of folders.cypher. An import of a package has its name.
MATCH (f:Kg {workspace: $workspace})
WHERE $first <= f.id <= $last AND f.role IN $roles
  AND ($service IS NULL OR EXISTS { (f)-[:RUNS_IN]->(s) WHERE s.id = $service })
WITH f, f.repo + '/' + left(f.path, size(f.path) - size(f.name)) AS folder
MATCH (f)-[:IMPORTS]->(used)
WHERE used:Package OR used.role IN $roles
WITH f, folder, used, used.repo + '/' + left(used.path, size(used.path) - size(used.name)) AS used_folder
RETURN CASE WHEN folder IN $opened THEN folder + f.name ELSE folder END AS source,
       CASE WHEN used_folder IN $opened THEN used_folder + used.name ELSE used_folder END AS target,
       CASE WHEN used:Package THEN used.name END AS package, count(DISTINCT f) AS files
