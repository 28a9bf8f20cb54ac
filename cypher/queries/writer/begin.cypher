MERGE (w:KgWorkspace {name: $workspace})
ON CREATE SET w.ingested_at = 0.0
SET w.roots = $roots, w.origin = coalesce($origin, properties(w).origin), w.finished = false
FOREACH (name IN keys($notes) |
  MERGE (note:KgNote {of: $workspace, name: name})
  SET note.text = $notes[name])
