MATCH (r:KgRepository {of: $workspace, name: $repo})
OPTIONAL MATCH (note:KgNote {of: $workspace, name: 'adjacency of ' + $repo})
DELETE r, note
