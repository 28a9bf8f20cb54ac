// For some Unresolved nodes, how many calls other repositories than these have, and those if they are few.
UNWIND $ids AS id
MATCH (owner:KgOwner {of: $workspace, unresolved: id})
WHERE NOT owner.home IN $repos
WITH id, sum(owner.count) AS count, collect(owner) AS owners
RETURN id, count, CASE WHEN $most IS NULL OR count <= $most THEN [owner IN owners | owner.calls] ELSE [] END AS calls
