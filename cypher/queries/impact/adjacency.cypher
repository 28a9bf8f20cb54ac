// A row is given if there is one of this layout. With a null $known it has no data.
MATCH (note:KgNote {of: $workspace, name: 'adjacency', layout: $layout})
RETURN CASE WHEN note.digest <> $known THEN note.data END AS data,
  CASE WHEN note.digest <> $known THEN COLLECT {
    MATCH (patch:KgNote {of: $workspace, name: 'adjacency patch'})
    RETURN [patch.base, patch.version, patch.data] ORDER BY patch.number
  } END AS patches
