// The record of a workspace, as in workspaces.cypher, and some of its notes.
MATCH (w:KgWorkspace {name: $workspace})
OPTIONAL MATCH (lease:KgLease {of: w.name})
WHERE lease.expires > timestamp()
RETURN w {.name, .roots, .ingested_at, .finished, origin: properties(w).origin,
          writer: 'process ' + lease.pid + ' on ' + lease.host} AS record,
  COLLECT { MATCH (note:KgNote {of: $workspace}) WHERE note.name IN $names RETURN [note.name, note.text] } AS notes
