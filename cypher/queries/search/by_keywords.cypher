// Hits stream out of Lucene best first, so the filter comes before any limit and cannot starve it.
CALL db.index.fulltext.queryNodes($index, $query) YIELD node AS n, score
WITH n, score WHERE $accepted
WITH $group AS group, collect({node: n, score: score})[..$limit] AS hits
RETURN group, [hit IN hits | [hit.node.id, hit.score]] AS hits
