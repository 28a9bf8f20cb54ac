MATCH (owner:KgOwner {of: $workspace, home: $home})
RETURN collect([owner.id, owner.unresolved, owner.calls]) AS owners
