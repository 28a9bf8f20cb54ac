UNWIND $rows AS key
MATCH (owner:KgOwner {of: $workspace, key: key})
USING INDEX SEEK owner:KgOwner(of, key)
DELETE owner
