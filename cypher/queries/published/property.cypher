// Nothing comes if the property that `$guard` names has another value than `$expected`.
MATCH (r:KgRepository {of: $workspace, name: $repo})
WHERE $guard IS NULL OR r[$guard] = $expected
RETURN r[$property] AS value
