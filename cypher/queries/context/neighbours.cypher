// For each node, its neighbours over some types of edge, and how many nodes use each of them.
UNWIND $ids AS id
MATCH (n:Kg {workspace: $workspace, id: id})-[r]-(m:Kg)
WHERE m <> n AND coalesce(r.confidence, 'exact') <> 'ambiguous'
  AND NOT (m:Symbol AND m.kind IN ['field', 'property', 'enum_member'])
WITH id, r, m, startNode(r) = n AS outgoing
WHERE type(r) IN CASE WHEN outgoing THEN $outgoing ELSE $incoming END
WITH id, type(r) AS type, outgoing, r, m
ORDER BY coalesce(m.role, 'production') <> 'production', m.id
WITH id, type, outgoing, count(*) AS siblings, collect([r, m])[..$most] AS kept
UNWIND kept AS pair
WITH id, type, outgoing, siblings, pair[0] AS r, pair[1] AS m
RETURN id AS anchor, type, outgoing, siblings, m.id AS id, coalesce(r.confidence, 'exact') AS confidence,
  COUNT { (m)<-[:CALLS|REFERENCES]-() } AS users
