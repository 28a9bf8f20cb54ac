UNWIND $rows AS row
CREATE (:KgName {of: $workspace, repo: $repo, name: row[0], offered: row[1]})
