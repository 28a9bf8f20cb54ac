MATCH (f:Kg:Finding {workspace: $workspace})
WHERE $rule IS NULL OR f.name = $rule
RETURN f {.id, .severity, .message, .service, .subject, .environments, .accepted, .repo, .path, .line,
          rule: f.name} AS finding
ORDER BY f.id
