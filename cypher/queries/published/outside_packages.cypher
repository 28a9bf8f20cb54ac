MATCH (file)-[:IMPORTS]->(package:Package {workspace: $workspace})
RETURN package.ecosystem + ':' + package.name AS name, collect(DISTINCT file.repo) AS users
