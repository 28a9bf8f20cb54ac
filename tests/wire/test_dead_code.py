"""Each fixture has code that runs with no call that names it. Only the symbols named `dead...` do not."""

import pytest

from tests.support.build import build

SHELL = """
--- all.sh
source ./steps.sh
tools() { :; }
"$@"
--- steps.sh
sourced() { :; }
--- prefixed.sh
cmd_up() { :; }
dead_without_prefix() { :; }
"cmd_$1"
--- assigned.sh
deploy() { :; }
ACTION=$1
eval "${ACTION}"
--- programs.sh
dead_beside_programs() { :; }
$PYTHON app.py
"$root/bin/run"
exec "$@"
"""

SCRIPTS = """
--- package.json
{"private": true, "scripts": {"start": "node src/main.ts"}}
--- src/main.ts
import Menu, { open } from "./menu";
import { Sheet } from "./sheet";
import * as schema from "./schema";
import { Video } from "./video";
import { orm } from "orm";
export const started = [Menu, open, Sheet, orm({ schema }), {} as Video, Video];
export const job = (name) => require(`./jobs/${name}`);
export const locales = import.meta.glob("./locales/**/*.ts");
console.log(started, job, locales);
--- src/menu.tsx
export default function Menu() {}
export function open() {}
export function deadEverywhere() {}
--- src/menu.web.tsx
function Item() {}
export default function WebMenu() { return Item(); }
export function open() {}
export function deadEverywhere() {}
--- src/sheet.ios.tsx
export function Sheet() {}
--- src/sheet.android.tsx
export function Sheet() {}
--- src/unused.web.tsx
export function deadVariant() {}
--- src/app/_layout.tsx
export { Boundary as ErrorBoundary } from "../ui/errors";
export * from "../ui/home";
--- src/ui/errors.tsx
export function Boundary() {}
export function deadBeside() {}
--- src/ui/home.tsx
export function loader() {}
function deadPrivate() {}
--- src/schema/index.ts
export * from "./tables";
--- src/schema/tables.ts
export const users = {};
const deadLocal = {};
--- src/video.ts
export const Video = {};
export type Video = typeof Video;
--- src/jobs/mail.js
exports.perform = function () {};
--- src/locales/fr/common.ts
export const greeting = "salut";
--- tools/migrate.js
async function migrate() {}
function deadStep() {}
migrate().then(console.log);
"""

PYTHON = """
--- main.py
import cloud, importlib, inspect
from shop import rules, steps
class Plugin:
    def __init_subclass__(cls): ...
class Mailer(Plugin): ...
class Shape: ...
class Circle(Shape): ...
class dead_class: ...
bucket, dns = cloud.storage()
DEAD_LIMIT = 1
def do_start(): ...
def dead_command(): ...
if __name__ == "__main__":
    name = input()
    inspect.getmembers(rules), Shape.__subclasses__(), Plugin
    getattr(steps, f"Step{name}")
    importlib.import_module(f"shop.backends.{name}")
    globals()[f"do_{name}"]()
--- shop/__init__.py
--- shop/rules.py
class Rule: ...
--- shop/steps.py
class StepOne: ...
def dead_step(): ...
--- shop/backends/disk.py
def store(): ...
--- db/versions/1a_orders.py
revision, DEAD_NOTE = "1a", ""
down_revision = None
--- shop/other.py
def dead_module(): ...
"""

RUST = """
--- Cargo.toml
[package]
name = "a"
--- src/main.rs
const BASE: &str = "a";
const WIDTH: usize = 1;
const UNIT: &str = "b";
const DEAD: &str = "c";
type Failure = String;
fn main() -> Result<(), Failure> {
    println!("{BASE:>WIDTH$} {{DEAD}}");
    write!(std::io::stdout(), "{UNIT:?}");
}
"""

GO = """
--- go.mod
module a
--- main.go
package main
func read() int { return 1 }
var now = read
var deadVariable = read
func main() { now() }
--- client/README.md
--- client/client.go
package client
func Connect() {}
func deadHelper() {}
--- store/store.go
package store
func DeadQuery() {}
"""

JAVA = """
--- src/main/java/Main.java
class Jobs {
    void onStart() {}
    void deadJob() {}
}
class Steps { void first() {} }
record Reply(String body) {
    static Reply fromString(String text) { return null; }
    String deadText() { return ""; }
}
public class Main {
    public static void main(String[] given) throws Exception {
        Jobs.class.getMethod("on" + given[0]);
        new Steps().getClass().getDeclaredMethods();
        System.out.println(new Reply(""));
    }
}
--- src/it/java/LoginPage.java
class LoginPage { void submit() {} }
"""

CSHARP = """
--- App.csproj
<Project Sdk="Microsoft.NET.Sdk" />
--- Program.cs
class Steps { void First() {} }
static class Links {
    public static string ResetLink(this IUrlHelper url) => "";
    public static string DeadLink(this IUrlHelper url) => "";
}
class Program : Controller {
    static void Main() { typeof(Steps).GetMethods(); Url.ResetLink(); }
}
"""

PHP = r"""
--- public/index.php
<?php
$name = "App\\Handlers\\" . $_GET["a"];
new Page(new $name());
--- routes/web.php
<?php
function search(SqlQuery $query) { $query->run(); }
--- src/Query.php
<?php
interface Query { function run(); function deadClause(); }
--- src/SqlQuery.php
<?php
class SqlQuery implements Query {
    function run() {}
    function deadClause() {}
}
--- src/Page.php
<?php
/** @Kinds({"ok": Success::class}) */
class Page {
    /** @Accessor(setter="setItems") */
    private $items;
    /** Unlike DeadPage::class, it is used. */
    function setItems() {}
}
class Success {}
class DeadPage {}
--- src/Handlers/Refund.php
<?php
namespace App\Handlers;
class Refund { function __invoke() {} }
"""

C = """
--- main.c
#define TRUE 1
#define DEAD 0
int main(void) { return TRUE; }
"""

FIXTURES = {
    "shell": SHELL, "scripts": SCRIPTS, "python": PYTHON, "rust": RUST, "go": GO, "java": JAVA,
    "csharp": CSHARP, "php": PHP, "c": C,
}  # fmt: skip


@pytest.mark.parametrize("name", FIXTURES)
def test_only_dead_code_is_called_unreachable(name, tmp_path):
    built = build(tmp_path, FIXTURES[name])
    symbols = [node for node in built.graph.nodes.values() if node.label == "Symbol"]
    dead = {node.id for node in symbols if node.properties["name"].lower().startswith("dead")}
    assert dead and not built.problems
    assert {node.id for node in symbols if node.properties.get("reachable") is False} == dead
