UNWIND $repos AS repo
MATCH (n:KgName {of: $workspace, repo: repo})
RETURN repo, collect(CASE WHEN n.offered THEN n.name END) AS offers,
       collect(CASE WHEN NOT n.offered THEN n.name END) AS needs
