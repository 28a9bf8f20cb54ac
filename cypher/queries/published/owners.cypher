UNWIND $homes AS home
MATCH (owner:KgOwner {of: $workspace, home: home})
WHERE home <> '' OR owner.digest = ''
RETURN collect([owner.id, home, owner.digest]) AS owners
