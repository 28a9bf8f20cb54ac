import pytest

from query.search.copies import copies
from query.search.pool import Candidate
from query.search.question import read
from tests.support.build import build

LANGUAGES = {"py": "python", "ts": "typescript", "go": "go", "c": "c", "rs": "rust"}


def copies_among(symbols, query="parse a date"):
    """Each symbol is `path::name`, and then any terms of its body."""
    candidates = []
    for symbol in symbols:
        id, _, terms = symbol.partition(" ")
        path, name = id.split("::")
        language = LANGUAGES[path.rpartition(".")[2]]
        place = {"repo": "repo", "path": path, "language": language, "role": "production"}
        candidates.append(Candidate(id, "Symbol", name, terms, **place))
    return set(copies(candidates, read(query)))


@pytest.mark.parametrize(
    ("copy", "wanted", "asked_for"),
    [
        ("lib/v1/dates.py::parse", "lib/dates.py::parse", "parse a date in v1"),
        ("src/v3/types.ts::parse", "src/v4/core/util.ts::parse", "the legacy parser"),
        ("api/v9/dates.go::Parse", "api/v10/dates.go::Parse", "v9 parser"),
        ("api/v1beta2/dates.go::Parse", "api/v1/dates.go::Parse", "v1beta2 parser"),
        ("lib/_dates.py::_parse", "lib/dates.py::parse", "the private parser"),
        ("src/internal/dates.ts::parse", "src/index.ts::parse", "internals of parsing"),
        ("lib/speedups.c::scan pyobject", "lib/dates.py::parse", "parse a date in C"),
        ("core/dates.rs::scan pyresult", "lib/dates.py::parse", "the native parser"),
    ],
)
def test_a_copy_yields_unless_it_is_asked_for(copy, wanted, asked_for):
    assert copies_among([copy, wanted]) == {copy.split()[0]}
    assert copies_among([copy, wanted], asked_for) == set()


@pytest.mark.parametrize(
    "symbols",
    [
        ["api/v1/users.py::create", "api/crud.py::create"],
        ["api/v1/users.go::List", "api/v2/orders.go::Create"],
        ["orders/v1/api.go::List", "users/v2/api.go::List"],
        ["lib/v2/dates.go::Parse", "lib/dates.go::Parse"],
        ["internal/store/store.go::New", "client/client.go::New"],
        ["lib/_dates.py::parse", "lib/__init__.py::load"],
        ["shipping/quote.rs::quote price", "web/quote.py::quote"],
    ],
)
def test_code_that_only_looks_like_a_copy_is_none(symbols):
    assert copies_among(symbols) == set()


def test_a_version_that_is_mostly_replaced_yields_as_a_whole():
    old, new = ([f"src/{version}/a.ts::{name}" for name in "xyz"] for version in ("v3", "v4"))
    assert copies_among([*old, *new, "src/v3/b.ts::dropped"]) == {*old, "src/v3/b.ts::dropped"}
    assert copies_among([old[0], *new, "src/v3/b.ts::kept"]) == {old[0]}


def test_a_committed_bundle_is_generated_code(tmp_path):
    files = {"dist/node/lib.cjs": "generated", "lib/index.js": "production", "cmd/dist/main.go": "production"}
    graph = build(tmp_path, "".join(f"--- {path}\n// Text.\n" for path in files)).graph
    assert {path: graph.nodes[f"file:repo:{path}"].properties["role"] for path in files} == files
