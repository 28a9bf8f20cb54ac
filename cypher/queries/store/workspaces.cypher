// The record of one workspace, or of all when $workspace is null.
MATCH (w:KgWorkspace)
WHERE $workspace IS NULL OR w.name = $workspace
OPTIONAL MATCH (lease:KgLease {of: w.name})
WHERE lease.expires > timestamp()
RETURN w.name AS name, w.roots AS roots, w.ingested_at AS ingested_at, w.finished AS finished,
       'process ' + lease.pid + ' on ' + lease.host AS writer, properties(w).origin AS origin
ORDER BY ingested_at DESC, name
