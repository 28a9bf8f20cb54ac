// A row is two element ids, a type and properties. One statement for all types is planned only once.
UNWIND $rows AS row
MATCH (source) WHERE elementId(source) = row[0]
MATCH (target) WHERE elementId(target) = row[1]
CREATE (source)-[edge:$(row[2])]->(target)
SET edge = row[3]
RETURN count(*) AS created
