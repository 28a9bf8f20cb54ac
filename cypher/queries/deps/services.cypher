MATCH (s:Kg:Service {workspace: $workspace})
WHERE s.environment IN $environments
RETURN s {.id, .name, .kind, .environment, .technology, .image, unseen: coalesce(s.unseen, []),
          teams: [(s)-[:MAINTAINED_BY]->(team) | team.name]} AS service
ORDER BY s.name, s.id
