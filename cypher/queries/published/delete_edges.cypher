UNWIND $rows AS element
MATCH ()-[edge]->() WHERE elementId(edge) = element
DELETE edge
