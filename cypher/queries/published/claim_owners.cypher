UNWIND $rows AS row
MERGE (owner:KgOwner {of: $workspace, key: row[0]})
SET owner.id = row[0], owner.home = row[1], owner.digest = ''
