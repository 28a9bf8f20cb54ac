// The topics with an edge that is written in one of these repositories, or that ends in one.
MATCH (topic:Topic)-[e]->(other)
WHERE topic.workspace = $workspace AND coalesce(e.repo, other.repo) IN $repos
RETURN collect(DISTINCT topic.owner) AS owners
