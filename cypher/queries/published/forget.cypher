MATCH (r:KgRepository {of: $workspace, name: $repo})
DELETE r
