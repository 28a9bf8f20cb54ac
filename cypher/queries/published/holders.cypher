UNWIND $names AS name
MATCH (n:KgName {of: $workspace, name: name})
WITH name, collect(CASE WHEN n.offered THEN n.repo END) AS offering,
     collect(CASE WHEN NOT n.offered THEN n.repo END) AS needing
RETURN collect([name, offering, needing]) AS holders
