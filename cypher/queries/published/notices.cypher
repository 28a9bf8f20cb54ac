MATCH (r:KgRepository {of: $workspace})
WHERE r.name IS NOT NULL
RETURN r[$property] AS notices ORDER BY r.name
