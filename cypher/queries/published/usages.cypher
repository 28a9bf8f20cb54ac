MATCH (r:KgRepository {of: $workspace})
WHERE r.name IS NOT NULL AND r.uses IS NOT NULL
RETURN r.name AS repo, r.uses AS uses, r.awaited AS awaited
