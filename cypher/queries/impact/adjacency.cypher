// A row is given if there is one of this layout. It has only what a reader of $known and $base lacks.
MATCH (note:KgNote {of: $workspace, name: 'adjacency', layout: $layout})
OPTIONAL MATCH (known:KgNote {of: $workspace, name: 'adjacency patch', base: note.base, version: $known})
WITH note, coalesce(known.number, 0) AS last
RETURN CASE WHEN note.base <> $base THEN note.data END AS data,
  COLLECT {
    MATCH (patch:KgNote {of: $workspace, name: 'adjacency patch'})
    WHERE patch.number >= last
    RETURN [patch.base, patch.version, CASE WHEN patch.number > last THEN patch.data END]
    ORDER BY patch.number
  } AS patches
