// Flags, and the variables that code uses as switches.
CALL () {
  MATCH (n:Flag {workspace: $workspace}) RETURN n
  UNION
  MATCH (n:EnvVar {workspace: $workspace})<-[read:READS_ENV|USES_ENV]-()
  WHERE any(branch IN read.branches WHERE branch =~ '(?i).* (equals|differs) (true|false|1|0|yes|no|on|off)')
     OR (read.branches IS NOT NULL
         AND EXISTS { (s:Setting)-[:SETS]->(n) WHERE toLower(s.value) IN ['true', 'false'] })
     OR (read.branches IS NOT NULL
         AND EXISTS { ()-[other:READS_ENV]->(n) WHERE toLower(other.default) IN ['true', 'false'] })
  RETURN n
}
RETURN n.id AS id ORDER BY n:EnvVar, n.name
