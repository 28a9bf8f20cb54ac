"""The matcher, on rows from kg.toml."""

import pytest

from graph_model.errors import KgError
from ingest.link import files
from ingest.link.finders import Finder
from ingest.link.libraries import Matcher
from ingest.link.libraries.loading import shipped_tables
from ingest.link.libraries.roles.routes import Serves
from tests.support.build import build

PROJECT = """
--- kg.toml
[libraries.acme]
types."acme.App()" = ["acme.create()", "acme.App().group()"]
serves = [
  { call = "acme.App().{on,at}", path = ["url", 0] },
  { call = "acme.App().strict", guess = "never" },
  { call = "acme.App().named", receiver = "^app$" },
  { call = ["acme.listen", "example.test/acme.Listen", "Acme.Web.Server().On", "acme-serve"] },
  { decorator = ["acme.page", "com.acme.Page"] },
  { base = "acme.View" },
  { call = "helpers.Own.add" },
]
--- helpers.py
class Own:
    def add(self, path): ...
    def on(self, path): ...
--- a.py
import acme, other
from acme import listen as hear
from helpers import Own
acme.create().group("/g").group("/h").on("/typed")
acme.App().at(1, url="/keyword")
hear("/renamed")
Own().add("/own")
Own().on("/no: the workspace's")
other.Thing().on("/no: another library's")
def unknown(thing, app):
    thing.on("/guessed")
    thing.strict("/no: never guessed")
    thing.named("/no: the receiver's name")
    app.named("/named")
(acme.App() if other.x else Own()).on("/partly")
@acme.page("/decorated")
def page(): ...
class Base(acme.View): ...
class Child(Base): ...
--- b.py
def unknown(thing): thing.on("/no: not imported")
--- a.js
import start from "acme-serve";
start("/default");
--- a.go
package a
import "example.test/acme/v3"
func a() { acme.Listen("/versioned") }
--- A.java
import com.acme.*;
class A { @Page("/opened") void a() {} }
--- B.java
import com.other.Page;
class B { @Page("/no: imported from elsewhere") void b() {} }
--- A.cs
class C { void M(Server server) { server.On("/global-using"); } }
"""


def test_confidence_comes_from_the_evidence(tmp_path, monkeypatch):
    seen = {}

    def find(program, unit):
        code = Matcher(program)
        for match in code.matches(unit, Serves):
            if match.row.library == "acme":
                seen[code.text(code.argument(match, match.row.path), match.at) or match.body.name] = (
                    match.confidence
                )
        return []

    *earlier, last = files.PHASES
    last = last._replace(finders=[*last.finders, Finder("test", str, find)])
    monkeypatch.setattr(files, "PHASES", [*earlier, last])
    build(tmp_path, PROJECT)
    exact = "/typed /keyword /renamed /own /decorated Base Child /default /versioned /opened /global-using"
    inferred = "/guessed /named /partly"
    assert seen == dict.fromkeys(exact.split(), "exact") | dict.fromkeys(inferred.split(), "inferred")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('[[libraries.a.serve]]\ncall = "a"', r"kg.toml:2 .*no key `serve`. Did you mean `serves`"),
        ('[[libraries.a.serves]]\ncall = "a"\n[[libraries.a.serves]]\ncall = "b"\npth = 0', r":6 .*`path`"),
        (
            '[libraries.a]\nserves = [\n{ call = "a" },\n{ call = "b", path = 1.5 },\n]',
            r":5 .*`float` for `path`",
        ),
        ("[[libraries.a.serves]]\npath = 0", r":2 .*needs `call`"),
        ('[[libraries.a.serves]]\ncall = "a.{b"', r":3 .*braces"),
        ('[libraries.a]\nlanguage = "pyton"', r":3 .*Did you mean `python`"),
        ('[libraries.a.serves]\ncall = "a"', r":2 .*list of rows"),
    ],
)
def test_a_wrong_row_is_named_by_its_line(tmp_path, rows, message):
    with pytest.raises(KgError, match=message):
        build(tmp_path, f"--- kg.toml\n# Rows\n{rows}\n--- a.py\n")


def test_shipped_rows_are_sound_and_name_their_language():
    assert shipped_tables()
    assert [table.name for table in shipped_tables() if not table.library.language] == []
