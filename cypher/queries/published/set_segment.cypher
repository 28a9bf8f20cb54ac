MERGE (note:KgNote {of: $workspace, name: 'adjacency of ' + $home})
SET note.layout = $layout, note.data = $data, note.version = $version
