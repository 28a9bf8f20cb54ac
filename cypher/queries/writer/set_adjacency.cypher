MERGE (note:KgNote {of: $workspace, name: 'adjacency'})
SET note.layout = $layout, note.data = $data, note.digest = $digest
