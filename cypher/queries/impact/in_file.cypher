// What a file that is not source code declares, each with the lines that say so.
CALL () {
  MATCH (n:Kg {workspace: $workspace})
  WHERE n.owner STARTS WITH 'env:' AND (n:Setting OR n:Resource)
  WITH n, [n.path + ':' + coalesce(n.line, 0)] + coalesce(n.via, []) AS places,
       [n.repo] + coalesce(n.via_repos, []) AS repos
  UNWIND range(0, size(places) - 1) AS at
  WITH n, places[at] AS place WHERE coalesce(repos[at], n.repo) = $repo AND place STARTS WITH $path + ':'
  WITH n, toInteger(split(place, ':')[-1]) AS line
  RETURN n.id AS id, line, coalesce(n.end_line, line) AS last
  UNION
  MATCH (:Environment {workspace: $workspace})-[e:DEFINES_FLAG {repo: $repo, path: $path}]->(n)
  RETURN n.id AS id, e.line AS line, null AS last
  UNION
  MATCH (n:Table|Column|Route {workspace: $workspace, repo: $repo, path: $path})
  RETURN n.id AS id, n.line AS line, null AS last
}
RETURN id, line, last ORDER BY line, id
