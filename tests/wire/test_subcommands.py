"""Services that share an image and differ only in a word of their commands."""

import pytest

from tests.support.build import build, named_edges

COMPOSE = """--- compose.yml
x-given: &given {{SEARCH_URL: "http://search", MAIL_URL: "http://mail", DB_HOST: db}}
services:
  web: {{build: ., command: "{0} serve-http", environment: *given}}
  worker: {{build: ., command: "{0} work", environment: *given}}
  search: {{image: a/search}}
  mail: {{image: a/mail}}
  db: {{image: postgres}}
--- Dockerfile
FROM base
COPY . .
"""
PYTHON = """--- tasks.py
import os
def connect(): return os.environ["DB_HOST"]
def find(): return connect(), os.environ["SEARCH_URL"]
def send(): return connect(), os.environ["MAIL_URL"]
"""
GO = """--- go.mod
module shop
--- tasks.go
package main
import "os"
func connect() string { return os.Getenv("DB_HOST") }
func find() string { return connect() + os.Getenv("SEARCH_URL") }
func send() string { return connect() + os.Getenv("MAIL_URL") }
"""
PROGRAMS = {
    "click": (
        "shop",
        PYTHON
        + """--- pyproject.toml
[project.scripts]
shop = "cli:main"
--- cli.py
import click
import tasks
@click.group()
def main(): ...
@main.command()
def serve_http():
    tasks.find()
@main.command(name="work")
def consume(
    verbose=False,
):
    tasks.send()
""",
    ),
    "argparse": (
        "python cli.py",
        PYTHON
        + """--- cli.py
import argparse
from tasks import find, send
def main():
    commands = argparse.ArgumentParser().add_subparsers()
    parser = commands.add_parser("serve-http")
    parser.set_defaults(run=find)
    parser = commands.add_parser("work")
    parser.set_defaults(run=send)
if __name__ == "__main__":
    main()
""",
    ),
    "manage.py": (
        "python manage.py",
        PYTHON
        + """--- manage.py
import sys
--- shop/management/commands/serve-http.py
from tasks import find
class Command:
    def handle(self): find()
--- shop/management/commands/work.py
from tasks import send
class Command:
    def handle(self): send()
""",
    ),
    "cobra": (
        "/bin/store",
        GO
        + """--- main.go
package main
import "github.com/spf13/cobra"
var serveCmd = &cobra.Command{
	Use: "serve-http [flags]",
	Run: func(*cobra.Command, []string) {
		find()
	},
}
func main() {
	root := &cobra.Command{Use: "store"}
	root.AddCommand(serveCmd, &cobra.Command{
		Run: func(*cobra.Command, []string) { send() },
		Use: "work",
	})
}
""",
    ),
    "switch": (
        "/bin/store",
        GO
        + """--- main.go
package main
import "os"
func main() {
	switch os.Args[1] {
	case "serve-http":
		find()
	case "work":
		send()
	}
}
""",
    ),
    "clap": (
        "store",
        """--- Cargo.toml
[package]
name = "store"
--- src/main.rs
#[derive(Subcommand)]
enum Mode { ServeHttp, Work }
fn connect() { std::env::var("DB_HOST"); }
fn find() { std::env::var("SEARCH_URL"); }
fn send() { std::env::var("MAIL_URL"); }
fn main() {
    connect();
    match Cli::parse().mode {
        Mode::ServeHttp => {
            find()
        }
        Mode::Work => send(),
    }
}
""",
    ),
    "npm and Commander": (
        "npm run",
        """--- package.json
{"scripts": {"serve-http": "node cli.js listen", "work": "node cli.js consume"}}
--- cli.js
const { program } = require("commander");
function find() { return [process.env.DB_HOST, process.env.SEARCH_URL]; }
function send() { return [process.env.DB_HOST, process.env.MAIL_URL]; }
program
  .command("listen")
  .action(find);
program.command("consume").action(() => {
  send();
});
""",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_depends_on_what_its_subcommand_reaches(tmp_path, name):
    command, files = PROGRAMS[name]
    assert named_edges(build(tmp_path, COMPOSE.format(command) + files).graph, "DEPENDS_ON") == {
        ("web", "db"), ("web", "search"), ("worker", "db"), ("worker", "mail"),
    }  # fmt: skip


def test_a_word_that_is_no_subcommand_narrows_nothing(tmp_path):
    compose = COMPOSE.format("/bin/store").replace("store work", "store other")
    edges = named_edges(build(tmp_path, compose + PROGRAMS["switch"][1]).graph, "DEPENDS_ON")
    assert {target for source, target in edges if source == "worker"} == {"db", "mail", "search"}


def test_a_worker_of_a_job_library_may_run_any_function(tmp_path):
    command, files = PROGRAMS["click"]
    fixture = COMPOSE.format(command) + files.replace("import click", "import click, rq")
    edges = named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON")
    assert ("worker", "search") in edges
    assert ("web", "mail") not in edges
