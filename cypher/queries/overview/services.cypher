// The services of an environment, with the outside hosts that it names and does not deploy.
MATCH (s:Kg {workspace: $workspace})
WHERE s.id STARTS WITH $prefix AND s.environment = $environment
RETURN s.id AS id, s.name AS name, s.kind AS kind, s.technology AS technology, s.image AS image,
       coalesce(s.telemetry, false) AS telemetry,
       COLLECT { MATCH (s)-[:BUILT_FROM]->(folder) RETURN [folder.repo, coalesce(folder.path, '')] ORDER BY folder.id }[0] AS source,
       [(s)-[d:DEPENDS_ON]->(needed) WHERE d.telemetry IS NULL | needed.id] AS needs,
       [(s)-[edge:MAINTAINED_BY]->(team) | [team.name, properties(edge)]] AS teams,
       [s.repo, s.path] AS declared
ORDER BY name, id
