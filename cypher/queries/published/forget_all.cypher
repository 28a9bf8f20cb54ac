MATCH (n:KgName|KgRepository {of: $workspace})
WITH n LIMIT $limit
DELETE n
RETURN count(*) AS deleted
