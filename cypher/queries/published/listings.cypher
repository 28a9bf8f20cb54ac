MATCH (r:KgRepository {of: $workspace})
WHERE r.name IS NOT NULL
RETURN collect([r.name, r.format, r.listing]) AS listings
