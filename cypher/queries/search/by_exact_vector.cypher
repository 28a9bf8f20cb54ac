// For when the indexes give too few candidates.
MATCH (n:KgSearch)
WHERE ($only IS NULL OR $group = $only) AND $accepted
  AND n.embedding_key STARTS WITH $space AND n.embedding IS NOT NULL
WITH n ORDER BY vector.similarity.cosine(n.embedding, $vector) DESC
RETURN $group AS group, collect(n.id)[..$limit] AS ids
