UNWIND $homes AS home
MATCH (note:KgNote {of: $workspace, name: 'adjacency of ' + home})
RETURN home, coalesce(note.version, '') AS version
