MATCH (w:KgWorkspace {name: $workspace})
SET w.finished = true, w.ingested_at = timestamp() / 1000.0
FOREACH (name IN keys($notes) |
  MERGE (note:KgNote {of: $workspace, name: name})
  SET note.text = $notes[name])
