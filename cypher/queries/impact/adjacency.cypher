MATCH (note:KgNote {of: $workspace, name: 'adjacency', layout: $layout})
RETURN CASE WHEN note.digest <> $known THEN note.data END AS data
