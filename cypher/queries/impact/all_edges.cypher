// A user's own edges have no confidence.
MATCH (n:Kg {workspace: $workspace})-[e]->(m:Kg) WHERE n.id IS NOT NULL AND e.confidence IN $confidences
RETURN n.id AS source, collect([type(e), m.id, e.confidence, coalesce(e.line, -1), e.whole]) AS edges
