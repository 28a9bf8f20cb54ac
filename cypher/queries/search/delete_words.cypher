MATCH (w:KgWord {of: $workspace}) WHERE w.word IS NOT NULL
WITH w LIMIT $limit
DELETE w
RETURN count(*) AS deleted
