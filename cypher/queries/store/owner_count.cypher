MATCH (owner:KgOwner {of: $workspace})
WHERE owner.key IS NOT NULL
RETURN count(*) AS owners
