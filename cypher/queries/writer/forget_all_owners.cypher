MATCH (owner:KgOwner {of: $workspace})
WHERE owner.key IS NOT NULL
WITH owner LIMIT $limit
DELETE owner
RETURN count(*) AS deleted
