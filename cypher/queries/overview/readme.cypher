// The first sections of a folder's README.
MATCH (:Kg {workspace: $workspace, id: $folder})-[:CONTAINS]->(f:File)
WHERE toLower(f.name) IN ['readme.md', 'readme.markdown', 'readme.mdx']
MATCH (f)-[:CONTAINS]->(section:Section)
RETURN section.name AS title, coalesce(section.doc, '') AS text, section.repo AS repo, section.path AS path, section.line AS line
ORDER BY path, line
LIMIT 4
