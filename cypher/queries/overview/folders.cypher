// The files of a part, counted by folder. Those of an $opened folder are counted one by one.
MATCH (f:Kg {workspace: $workspace})
WHERE $first <= f.id <= $last AND f.language IS NOT NULL
  AND ($service IS NULL OR EXISTS { (f)-[:RUNS_IN]->(s) WHERE s.id = $service })
WITH f, f.repo + '/' + left(f.path, size(f.path) - size(f.name)) AS folder
RETURN CASE WHEN folder IN $opened THEN folder + f.name ELSE folder END AS key, f.role AS role,
       f.language AS language, count(*) AS files, sum(coalesce(f.calls, 0)) AS calls,
       count(CASE WHEN f.entry = 'public' AND NOT EXISTS { (f)-[:RUNS_IN]->() } THEN 1 END) AS public
