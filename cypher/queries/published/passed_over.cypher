MATCH (r:KgRepository {of: $workspace})
WHERE r.name IS NOT NULL AND r.passed_over <> '[]'
RETURN r.name AS repo, r.passed_over AS names
