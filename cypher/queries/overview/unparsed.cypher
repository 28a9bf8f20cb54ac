// The files of a part that have one of these extensions, counted by extension.
MATCH (f:Kg {workspace: $workspace})
WHERE $first <= f.id <= $last AND f.language IS NULL AND f.role IN $roles
WITH f, '.' + toLower(split(f.name, '.')[-1]) AS extension
WHERE extension IN $extensions AND f.name CONTAINS '.'
WITH f, extension
ORDER BY f.id
RETURN extension, count(*) AS files, collect(f.repo)[0] AS repo, collect(f.path)[0] AS path
ORDER BY files DESC, extension
