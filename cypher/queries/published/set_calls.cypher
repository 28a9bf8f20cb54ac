UNWIND $rows AS row
MATCH (owner:KgOwner {of: $workspace, key: row[0]})
USING INDEX SEEK owner:KgOwner(of, key)
SET owner.unresolved = row[1], owner.calls = row[2], owner.count = size(row[2])
