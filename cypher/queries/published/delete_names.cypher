MATCH (n:KgName {of: $workspace, repo: $repo})
WHERE n.name IN CASE WHEN n.offered THEN $offers ELSE $needs END
DELETE n
