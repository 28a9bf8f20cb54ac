MATCH (note:KgNote {of: $workspace, name: 'adjacency of ' + $home})
WHERE note.layout = $layout
RETURN note.data AS data
