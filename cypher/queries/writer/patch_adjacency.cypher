MATCH (note:KgNote {of: $workspace, name: 'adjacency', layout: $layout})
WHERE note.room >= $size AND note.patches < $most
SET note.room = note.room - $size, note.patches = note.patches + 1, note.digest = $version
CREATE (:KgNote {
  of: $workspace, name: 'adjacency patch', base: note.base, number: note.patches, version: $version, data: $data
})
RETURN note.patches AS patches
