// Hits stream out of Lucene best first, so the filter comes before any limit and cannot starve it.
CALL db.index.fulltext.queryNodes($index, $query) YIELD node AS n, score
WITH n, score WHERE $accepted AND ($only IS NULL OR $group = $only)
WITH n, score LIMIT $scanned
WITH $group AS group, collect({node: n, score: score}) AS hits
RETURN group, size(hits) AS scanned, [hit IN hits[..$limit] | [hit.node.id, hit.score]] AS hits
