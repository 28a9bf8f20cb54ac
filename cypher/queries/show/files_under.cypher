MATCH (f:Kg:File {workspace: $workspace})
WHERE f.repo = $repo AND f.path STARTS WITH $prefix
RETURN f.path AS path
ORDER BY path
