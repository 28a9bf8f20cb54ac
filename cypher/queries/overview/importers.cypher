// The folders outside a part whose production code imports it.
MATCH (f:Kg {workspace: $workspace})
WHERE $first <= f.id <= $last
MATCH (f)<-[:IMPORTS]-(user)
WHERE user.role = 'production' AND NOT $first <= user.id <= $last
RETURN user.repo + '/' + left(user.path, size(user.path) - size(user.name)) AS folder, count(DISTINCT user) AS files
