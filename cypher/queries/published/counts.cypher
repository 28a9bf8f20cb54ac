RETURN COLLECT {
  MATCH (n:Kg {workspace: $workspace}) WHERE n.id IS NOT NULL
  WITH [label IN labels(n) WHERE label IN $labels][0] AS label, count(*) AS total
  RETURN [label, total] ORDER BY total DESC, label
} AS nodes, COLLECT {
  MATCH (n:Kg {workspace: $workspace})-[e]->() WHERE n.id IS NOT NULL AND e.confidence IS NOT NULL
  WITH type(e) AS type, count(*) AS total
  RETURN [type, total] ORDER BY total DESC, type
} AS edges
