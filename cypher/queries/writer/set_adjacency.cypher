// Patches may take as many bytes as the whole.
MERGE (note:KgNote {of: $workspace, name: 'adjacency'})
SET note.layout = $layout, note.data = $data, note.base = $digest, note.room = $size
WITH count(*) AS _
MATCH (patch:KgNote {of: $workspace, name: 'adjacency patch'})
DELETE patch
