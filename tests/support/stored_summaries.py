"""The records of two published repositories in each format, without the graph that was made from them.

To keep today's format, run `python -m tests.support.stored_summaries` with NEO4J_* set.
Never change an older one.
"""

import base64
import json
import tempfile
import uuid
from pathlib import Path

import kg
from cypher.connection import connect
from cypher.writer import Writer
from graph_model.published import SUMMARY_FORMAT
from graph_model.whereabouts import Whereabouts
from tests.support.companies import gitops, service
from tests.support.stored_graphs import FOLDER
from tests.support.trees import write

_RECORDS = """MATCH (r:KgRepository {of: $workspace})
RETURN r {.name, .format, .digest, .listing, .summary, .ancestors, .problems, .skipped} AS record,
  COLLECT { MATCH (n:KgName {of: $workspace, repo: r.name})
            RETURN [n.name, n.offered] ORDER BY n.name } AS names
ORDER BY r.name"""
# What an older release linked is of types that are gone.
_RESTORE = """CREATE (r:KgRepository)
SET r = $record, r.of = $workspace, r.stamp = 'older', r.link = $record.summary
FOREACH (name IN $names | CREATE (:KgName {of: $workspace, repo: r.name, name: name[0], offered: name[1]}))"""


def write_repositories(folder):
    texts = {"billing": service("billing"), "gitops": gitops({"billing": [], "accounts": ["billing"]})}
    return [write(folder / repo, text) for repo, text in texts.items()]


def load(store, version):
    rows = json.loads((FOLDER / f"summaries-{version}.json").read_text())
    with Writer(store) as writer:
        writer.begin({row["record"]["name"]: Whereabouts("", row["record"]["name"]).encode() for row in rows})
        for row in rows:
            row["record"]["summary"] = base64.b64decode(row["record"]["summary"])
            writer.write(_RESTORE, **row)
        writer.finish({})


def _save():
    name = f"test-{uuid.uuid4().hex[:12]}"
    with tempfile.TemporaryDirectory() as folder, connect() as database:
        for root in write_repositories(Path(folder)):
            kg.publish(root, workspace=name, database=database, workers=0)
        rows = database.store(name).read(_RECORDS)
        kg.Workspace(name, database=database).remove()
    text = json.dumps(rows, indent=1, sort_keys=True, default=lambda data: base64.b64encode(data).decode())
    (FOLDER / f"summaries-{SUMMARY_FORMAT}.json").write_text(text + "\n")


if __name__ == "__main__":
    _save()
