"""Each language's ways to remove, move and reshape a symbol, with the edits that are harmless."""

import pytest

from tests.support.diffs import shared_repository, told

CODE = """
--- py/lib/__init__.py
from .text import slug
--- py/lib/text.py
import json
from collections import UserDict

LIMIT = 3

def slug(text, limit=LIMIT):
    return text[:limit]

class Base:
    def close(self):
        return 0

class Cart(Base):
    def add_item(self, item):
        return item

    def close(self):
        return 1

class Settings(UserDict):
    def get(self, key):
        return super().get(key)
--- py/app.py
from lib import slug
from lib.text import Cart, Settings, json

def run(args):
    cart = Cart()
    cart.add_item(slug("a"))
    slug(*args)
    Settings().get("a")
    return cart.close()

def loose(thing):
    return thing.add_item(1)
--- py/views.py
from flask import g

def add():
    g.cart.add_item(2)

def fill(case):
    case.rows = []

class Case:
    def set_up(self):
        self.rows = []

    def count(self):
        return len(self.rows)
--- go/go.mod
module example.com/app
--- go/store/store.go
package store

type Saver interface {
	Save(name string) error
}

type Store struct {
	Path string
}

func (s *Store) Save(name string) error { return nil }

func Open(path string) *Store { return &Store{Path: path} }
--- go/main.go
package main

import "example.com/app/store"

func main() {
	s := store.Open("a")
	s.Save(s.Path)
	var _ store.Saver = s
}
--- java/app/Prices.java
package app;

public class Prices {
    public static int round(int cents) { return cents; }
    public static int round(int cents, int step) { return cents; }
    public int tax(int cents) { return 0; }
}
--- java/app/Duty.java
package app;

public class Duty extends Prices {
    @Override
    public int tax(int cents) { return Prices.round(cents, 5); }
    int whole(Prices prices) { return Prices.round(prices.tax(1)); }
}
--- java/app/Taxed.java
package app;

interface Taxed { int tax(int cents); }
class Book implements Taxed {
    public int tax(int cents) { return 0; }
}
--- cs/Span.cs
record Span(int Start, int Length)
{
    public int End => Start + Length;
    public int Half() => Length / 2;
}
--- rs/Cargo.toml
[package]
name = "app"
--- rs/src/errors.rs
use std::io::*;

pub fn report() {}
--- rs/src/main.rs
mod errors;
use errors::report;

fn main() { report() }
--- rb/lib/feed.rb
class Feed
  def discover; end
  def mark_read; end
end
--- rb/spec/feed_spec.rb
RSpec.describe Feed do
  it { subject_of_test.discover }
  it { expect(feed).to receive(:mark_read) }
end
--- rb/lib/other.rb
def run(client) = client.discover
--- ts/format.ts
export function money(cents: number): string {
  return String(cents);
}
export default { unit: "EUR" };
--- ts/page.ts
import defaults, {
  money,
} from "./format";

export const page = () => money(1) + defaults.unit;
--- js/old.js
export function greet(name) { return name; }
export const hello = () => greet("a");
"""
SLUG = "def slug(text, limit=LIMIT):\n    return text[:limit]\n"
ADD_ITEM = "    def add_item(self, item):\n        return item\n"

CASES = {
    "a function is removed": (
        [("py/lib/text.py", SLUG)],
        {"error symbol removed slug": ["app.py:1", "app.py:6", "app.py:7", "__init__.py:1"]},
    ),
    "it is renamed with its users": (
        [(path, "slug", "handle") for path in ("py/lib/text.py", "py/lib/__init__.py", "py/app.py")],
        {},
    ),
    "it is renamed, and one file is forgotten": (
        [(path, "slug", "handle") for path in ("py/lib/text.py", "py/lib/__init__.py")],
        {"error symbol renamed slug": ["app.py:1", "app.py:6", "app.py:7"]},
    ),
    "it moves, and its old module passes it on": (
        [("py/lib/text.py", SLUG, "from .slugs import slug\n"), "--- py/lib/slugs.py\ndef slug(text): ...\n"],
        {},
    ),
    "a library's takes its place": ([("py/lib/text.py", SLUG, "from slugify import slug\n")], {}),
    "its package stops passing it on": (
        [("py/lib/__init__.py", "from .text import slug")],
        {"error symbol changed slug": ["app.py:1", "app.py:6", "app.py:7"]},
    ),
    "a module stops importing what another takes from it": (
        [("py/lib/text.py", "import json\n")],
        {"error symbol removed json": ["app.py:2"]},
    ),
    "a constant is removed": (
        [("py/lib/text.py", "LIMIT = 3")],
        {"error symbol removed LIMIT": ["text.py:6"]},
    ),
    "a method is removed": (
        [("py/lib/text.py", ADD_ITEM)],
        {"error symbol removed Cart.add_item": ["app.py:6", "app.py:12?", "views.py:4?"]},
    ),
    "an attribute is removed, and other code may assign it": (
        [("py/views.py", "self.rows = []", "pass")],
        {"warning field removed Case.rows": ["views.py:14?"]},
    ),
    "an override is removed": ([("py/lib/text.py", "    def close(self):\n        return 1\n")], {}),
    "an override of a library's method is removed": (
        [("py/lib/text.py", "def get(self, key):\n        return super().get(key)", "pass")],
        {},
    ),
    "new code calls what the change removes": (
        [
            ("py/lib/text.py", "LIMIT = 3\n"),
            ("py/lib/text.py", "=LIMIT", "=3"),
            "--- py/new.py\nfrom lib.text import LIMIT\n",
        ],
        {"error symbol removed LIMIT": ["new.py:1"]},
    ),
    "a parameter becomes required": (
        [("py/lib/text.py", "limit=LIMIT", "limit")],
        {"error parameter changed slug": ["app.py:6", "app.py:7?"]},
    ),
    "an optional parameter is added": ([("py/lib/text.py", "limit=LIMIT", "limit=LIMIT, end=''")], {}),
    "a class gains a constructor": (
        [("py/lib/text.py", ADD_ITEM, f"{ADD_ITEM}    def __init__(self, owner): ...\n")],
        {"error parameter changed Cart.__init__": ["app.py:5"]},
    ),
    "a syntax error hides no symbol that is still written": (
        [("py/lib/text.py", "LIMIT = 3", "LIMIT = (3")],
        {},
    ),
    "Go: a function is renamed": (
        [("go/store/store.go", "func Open", "func New")],
        {"error symbol renamed Open": ["main.go:6"]},
    ),
    "Go: a field is removed": (
        [("go/store/store.go", "\tPath string\n")],
        {"error field removed Store.Path": ["main.go:7", "store.go:12"]},
    ),
    "Go: a field has another type": (
        [("go/store/store.go", "\tPath string", "\tPath int")],
        {"warning field changed Store.Path": ["main.go:7?", "store.go:13?"]},
    ),
    "Go: a parameter is added": (
        [("go/store/store.go", "Open(path string)", "Open(path string, mode int)")],
        {"error parameter changed Open": ["main.go:6"]},
    ),
    "Go: a function moves within its package": (
        [
            ("go/store/store.go", "func Open(path string) *Store { return &Store{Path: path} }"),
            "--- go/store/open.go\npackage store\n\nfunc Open(path string) *Store { return &Store{} }\n",
        ],
        {},
    ),
    "Java: an overload is removed": (
        [("java/app/Prices.java", "    public static int round(int cents, int step) { return cents; }\n")],
        {"error parameter changed Prices.round": ["Duty.java:5"]},
    ),
    "Java: overloads change places": (
        [
            ("java/app/Prices.java", "    public static int round(int cents) { return cents; }\n"),
            (
                "java/app/Prices.java",
                "    public int tax",
                "    public static int round(int cents) { return 1; }\n    public int tax",
            ),
        ],
        {},
    ),
    "Java: a method that is overridden gains a parameter": (
        [("java/app/Prices.java", "tax(int cents)", "tax(int cents, int rate)")],
        {"error parameter changed Prices.tax": ["Duty.java:5", "Duty.java:6"]},
    ),
    "Java: a method that is overridden is removed": (
        [("java/app/Prices.java", "    public int tax(int cents) { return 0; }\n")],
        {"error symbol removed Prices.tax": ["Duty.java:5", "Duty.java:6"]},
    ),
    "Java: an interface gains a method": (
        [("java/app/Taxed.java", "(int cents); }", "(int cents); int duty(); }")],
        {"error symbol added Taxed.duty": ["Taxed.java:4"]},
    ),
    "Java: it gains one with a body": (
        [("java/app/Taxed.java", "(int cents); }", "(int cents); default int duty() { return 0; } }")],
        {},
    ),
    "Java: a class drops a method of its interface": (
        [("java/app/Taxed.java", "    public int tax(int cents) { return 0; }\n")],
        {"error symbol removed Taxed.tax": ["Taxed.java:3", "Taxed.java:4"]},
    ),
    "Go: a type drops a method of an interface that it had": (
        [
            ("go/store/store.go", "func (s *Store) Save(name string) error { return nil }"),
            ("go/main.go", "\ts.Save(s.Path)\n"),
        ],
        {"warning symbol removed Saver.Save": ["store.go:4?", "store.go:7?"]},
    ),
    "Java: a class is removed": (
        [("java/app/Prices.java",)],
        {"error symbol removed Prices": ["Duty.java:3", "Duty.java:5", "Duty.java:6"]},
    ),
    "TypeScript: a function is no longer exported": (
        [("ts/format.ts", "export function", "function")],
        {"error symbol changed money": ["page.ts:2", "page.ts:5"]},
    ),
    "TypeScript: the default export is removed": (
        [("ts/format.ts", 'export default { unit: "EUR" };')],
        {"error symbol removed default": ["page.ts:1"]},
    ),
    "TypeScript: a parameter has another type": (
        [("ts/format.ts", "cents: number", "cents: string")],
        {"warning parameter changed money": ["page.ts:5?"]},
    ),
    "C#: one use of a record's member is removed": ([("cs/Span.cs", "Length / 2", "End / 2")], {}),
    "C#: the member is removed": (
        [("cs/Span.cs", ", int Length")],
        {"error field removed Span.Length": ["Span.cs:3", "Span.cs:4"]},
    ),
    "Rust: a function is renamed in a module that opens a library": (
        [("rs/src/errors.rs", "fn report", "fn tell")],
        {"error symbol renamed report": ["main.rs:2", "main.rs:4"]},
    ),
    "a new wildcard import may bring what is removed": (
        [("py/lib/text.py", SLUG, "from slugify import *\n")],
        {"warning symbol removed slug": ["app.py:1?", "app.py:6?", "app.py:7?", "__init__.py:1?"]},
    ),
    "Ruby: a plain name may be meant only where its class is": (
        [("rb/lib/feed.rb", "  def discover; end\n")],
        {"warning symbol removed Feed.discover": ["feed_spec.rb:2?"]},
    ),
    "Ruby: a mock names a method that is removed": (
        [("rb/lib/feed.rb", "  def mark_read; end\n")],
        {"warning symbol removed Feed.mark_read": ["feed_spec.rb:3?"]},
    ),
    "JavaScript lets an argument be missing": (
        [("js/old.js", "greet(name)", "greet(name, mark)")],
        {"warning parameter changed greet": ["old.js:2?"]},
    ),
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    yield from shared_repository(tmp_path_factory, CODE)


@pytest.mark.parametrize("case", CASES)
def test_an_edit_breaks_these_lines_and_no_others(repository, case):
    edits, breaks = CASES[case]
    assert told(repository.diff(*edits)) == breaks


def test_a_moved_file_breaks_only_the_imports_that_were_not_mended(repository):
    text = (repository.folder / "ts/format.ts").read_text()
    move = [("ts/format.ts",), f"--- ts/util/format.ts\n{text}"]
    diff = repository.diff(*move)
    assert [(file.path, file.change, file.former_path) for file in diff.files] == [
        ("ts/util/format.ts", "moved", "ts/format.ts")
    ]
    assert told(diff) == {
        "error file moved ts/format.ts": ["page.ts:1"],
        "error symbol moved money": ["page.ts:2", "page.ts:5"],
    }
    assert repository.diff(*move, ("ts/page.ts", "./format", "./util/format")).breaks == []
