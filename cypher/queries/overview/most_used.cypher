// The top-level names of a part, or only its $public ones. Tests and examples use what a library's users would,
// so they decide the order.
MATCH (f:Kg {workspace: $workspace})
WHERE $first <= f.id <= $last AND f.role IN $roles
  AND (NOT $public OR f.entry = 'public' AND NOT EXISTS { (f)-[:RUNS_IN]->() })
MATCH (f)-[:CONTAINS]->(symbol:Symbol)
WHERE symbol.role IN $roles AND (NOT $public OR symbol.entry = 'public')
WITH symbol, COUNT { (symbol)<--() } + COUNT { (symbol)-[:CONTAINS]->()<-[:CALLS]-() } AS uses
ORDER BY uses DESC, symbol.id
WITH collect([symbol, uses]) AS ranked
UNWIND ranked[..$most] AS entry
WITH size(ranked) AS total, entry[0] AS symbol, entry[1] AS uses
WITH total, symbol, uses, COUNT {
  MATCH (symbol)-[:CONTAINS*0..1]->()<-[:CALLS|REFERENCES|EXTENDS|IMPLEMENTS]-(user)
  WHERE user.role IN ['test', 'example'] RETURN DISTINCT user.owner
} AS outside_users
RETURN total, symbol {.name, .kind, .repo, .path, .line} AS symbol
ORDER BY outside_users DESC, uses DESC, symbol.id
