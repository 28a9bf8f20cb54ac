"""A repository is linked with the libraries that others publish, as it is in one ingest."""

import pytest

import kg
from tests.support.build import named_edges
from tests.support.companies import (
    differences_from,
    ingested,
    publish_copy,
)
from tests.support.trees import write

LIBRARY = """
--- pyproject.toml
[project]
name = "acme-client"
version = "2.1.0"
[build-system]
requires = ["hatchling"]
--- acme/__init__.py
import os
import requests

def setting(name):
    return os.environ[name]

def fetch(path):
    return requests.get(os.environ["LEDGER_URL"] + path)
"""
USER = """
--- pyproject.toml
[project]
name = "reports"
dependencies = ["acme-client>=1,<2", "grpcio"]
--- reports.py
import grpc
from acme import fetch, setting
from stock_pb2_grpc import StockStub

def monthly(channel):
    StockStub(channel).Reserve(setting("REPORT_MONTH"))
    return fetch("/ledger/entries")
"""
LEDGER = """
--- requirements.txt
flask
--- app.py
from flask import Flask
app = Flask(__name__)

@app.get("/ledger/entries")
def entries(): ...
--- stock.proto
syntax = "proto3";
service Stock {
  rpc Reserve (Item) returns (Item);
}
"""


@pytest.mark.parametrize("order", [("client", "ledger", "reports"), ("reports", "ledger", "client")])
def test_calls_reach_a_library_and_a_proto_of_other_repositories(database, new_name, tmp_path, order):
    texts, name = {"client": LIBRARY, "reports": USER, "ledger": LEDGER}, new_name()
    roots = {repo: write(tmp_path / repo, texts[repo]) for repo in order}
    for root in roots.values():
        publish_copy(root, name, database)
    graph, workspace = ingested(roots.values()), kg.Workspace(name, database=database)
    monthly = {(edge.type, edge.target) for edge in graph.edges_from("sym:reports:reports.py:monthly")}
    assert monthly >= {
        ("CALLS", "sym:client:acme/__init__.py:fetch"),
        ("READS_ENV", "var:REPORT_MONTH"),
        ("REQUESTS", "route:ledger:app.py:GET:/ledger/entries"),
        ("REQUESTS", "rpc:Stock/Reserve"),
    }
    assert differences_from(graph, workspace.store) == []
    assert [(one.repo, one.path, one.message) for one in workspace.status().problems.listed] == [
        ("reports", "pyproject.toml", "It asks for acme-client <2,>=1, and client is published at 2.1.0.")
    ]


DECLARED_LIBRARIES = """
--- acme.gemspec
spec.name = "acme"
--- lib/acme.rb
module Acme
  def self.ping; end
end
--- mix.exs
[app: :acme_config]
--- lib/sign.ex
defmodule Sign do
  def show, do: 1
end
--- Tokens/Tokens.csproj
<Project><PropertyGroup><PackageId>Acme.Tokens</PackageId></PropertyGroup></Project>
--- Tokens/Handler.cs
namespace Security;
public class TokenSettings { public string Header { get; set; } }
public class Handler { public string Read(TokenSettings settings) => settings.Header; }
"""
DECLARING = """
--- Gemfile
gem "acme"
--- main.rb
Acme.ping
--- mix.exs
[{:acme_config, github: "acme/config"}]
--- lib/main.ex
defmodule Main do
  def run, do: Sign.show()
end
--- Web/Web.csproj
<Project><ItemGroup><PackageReference Include="Acme.Tokens" Version="1.0" /></ItemGroup></Project>
--- Web/Program.cs
using Security;
var builder = WebApplication.CreateBuilder(args);
builder.Services.Configure<TokenSettings>(builder.Configuration.GetSection("Tokens"));
"""


@pytest.mark.parametrize(
    ("manifest", "source", "target"),
    [
        ("Gemfile", "file:app:main.rb", "sym:acme:lib/acme.rb:Acme.ping"),
        ("mix.exs", "sym:app:lib/main.ex:Main.run", "sym:acme:lib/sign.ex:Sign.show"),
        ("Web/Web.csproj", "sym:acme:Tokens/Handler.cs:Handler.Read", "var:Tokens:Header"),
    ],
)
def test_a_library_is_linked_that_only_a_manifest_names(
    database, new_name, tmp_path, manifest, source, target
):
    roots, name = (
        [write(tmp_path / "app", DECLARING), write(tmp_path / "acme", DECLARED_LIBRARIES)],
        new_name(),
    )
    for other in {"Gemfile", "mix.exs", "Web/Web.csproj"} - {manifest}:
        (roots[0] / other).write_text("<Project/>")
    for root in roots:
        publish_copy(root, name, database)
    graph = ingested(roots)
    assert target in {edge.target for edge in graph.edges_from(source)}
    assert differences_from(graph, database.store(name)) == []


def test_a_jvm_library_with_no_coordinates_is_found_by_its_package(database, new_name, tmp_path):
    user = "--- Main.java\nimport acme.retry.Retry;\nclass Main { void run() { Retry.again(); } }\n"
    library = (
        "--- build.gradle\n--- Retry.java\npackage acme.retry;\nclass Retry { static void again() {} }\n"
    )
    roots, name = [write(tmp_path / "app", user), write(tmp_path / "common", library)], new_name()
    for root in roots:
        publish_copy(root, name, database)
    graph = ingested(roots)
    assert ("Main.run", "Retry.again") in named_edges(graph, "CALLS")
    assert differences_from(graph, database.store(name)) == []
