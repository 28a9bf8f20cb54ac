"""`kg impact` on a small project, with no database."""

from ingest.cache import Cache
from ingest.scan.survey import Survey
from query.impact.in_memory import InMemory
from tests.support.build import build


def in_memory(tmp_path, fixture):
    """The root is `tmp_path / "repo"`."""
    built = build(tmp_path, fixture)
    return InMemory(
        built.graph, Survey({"repo": tmp_path / "repo"}, None, Cache(None)).scan.tree, built.problems
    )


def impact_of(subject, name, folder=""):
    """Of a change to the symbols with this qualified name under the folder."""
    prefix = f"sym:repo:{folder}"
    ids = [id for id in subject.graph.nodes if id.startswith(prefix) and id.endswith(f":{name}")]
    assert ids, name
    return subject.impact(ids)
