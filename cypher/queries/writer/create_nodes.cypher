// A row is a label and properties.
UNWIND $rows AS row
CREATE (n:Kg:$(row[0]))
SET n = row[1]
RETURN collect(elementId(n)) AS elements
