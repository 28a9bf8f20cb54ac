// What the code of a part does with routes, topics and tables, with the first place of each.
UNWIND ['route:', 'rpc:', 'topic:', 'table:'] AS prefix
MATCH (thing:Kg {workspace: $workspace})
WHERE thing.id STARTS WITH prefix
MATCH (thing)<-[edge:HANDLES|REQUESTS|CONSUMES|READS_TABLE|WRITES_TABLE|MAPS]-(code)
WHERE $first <= code.owner <= $last AND code.role IN $roles
  AND ($service IS NULL OR EXISTS {
    MATCH (:Kg {workspace: $workspace, id: code.owner})-[:RUNS_IN]->(s) WHERE s.id = $service
  })
WITH thing, edge, code
ORDER BY code.repo, code.path, edge.line
WITH thing, type(edge) AS type,
     collect([code.repo, code.path, CASE WHEN edge.path IS NULL THEN edge.line END]) AS places
RETURN type, thing.name AS name, thing.kind AS kind, thing.template AS template, thing.host AS host,
       CASE WHEN type = 'REQUESTS' THEN places ELSE places[..1] END AS places, size(places) AS users,
       CASE WHEN type = 'REQUESTS' THEN [(thing)<-[:HANDLES]-(server) WHERE server.role IN $roles | server.repo + '/' + server.path]
            ELSE [] END AS servers
ORDER BY name, type, thing.id
