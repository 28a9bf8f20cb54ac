// A row is given if there is one of this layout. It has only what a reader of $known and $base lacks.
MATCH (note:KgNote {of: $workspace, name: 'adjacency', layout: $layout})
RETURN CASE WHEN note.base <> $base THEN note.data END AS data,
  CASE WHEN note.digest <> $known THEN COLLECT {
    MATCH (patch:KgNote {of: $workspace, name: 'adjacency patch'})
    RETURN [patch.base, patch.version, patch.data] ORDER BY patch.number
  } END AS patches
