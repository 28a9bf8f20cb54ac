MATCH (service:Service {workspace: $workspace})
WHERE service.image IS NOT NULL AND NOT EXISTS { (service)-[:BUILT_FROM]->() }
RETURN service.image AS name,
       [service.name] + COLLECT { MATCH (user)-[:DEPENDS_ON]->(service) RETURN user.name } AS users
