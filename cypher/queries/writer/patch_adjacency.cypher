// The note is only read: to change any of its properties, Neo4j would load and log all of its data.
MATCH (note:KgNote {of: $workspace, name: 'adjacency', layout: $layout})
OPTIONAL MATCH (patch:KgNote {of: $workspace, name: 'adjacency patch'})
WITH note, count(patch) AS patches, sum(patch.size) AS taken
WHERE taken + $size <= note.room AND patches < $most
CREATE (:KgNote {
  of: $workspace, name: 'adjacency patch', base: note.base, number: patches + 1, version: $version,
  size: $size, data: $data
})
RETURN patches
