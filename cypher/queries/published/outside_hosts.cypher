MATCH (user)-[:DEPENDS_ON]->(host:Service {workspace: $workspace, kind: 'external'})
RETURN host.name AS name, collect(DISTINCT user.name) AS users
