MERGE (r:KgRepository {of: $workspace, name: $repo})
SET r += $properties
