import pytest

import kg
from cypher.progress import silent
from infra_parsers.ownership import Ownership
from infra_parsers.ownership.codeowners import CodeOwners, choose
from ingest.cache import Cache
from ingest.pipeline import build as run_stages
from ingest.scan.survey import Survey
from ingest.state import State
from tests.support.build import build, named_edges
from tests.support.repositories import git
from tests.support.trees import write


def read(text, host):
    problems = []
    rules = CodeOwners("repo/CODEOWNERS", text, host, problems)
    return lambda path: [claim.team for claim in rules.claims(path) or ()], [p.place.line for p in problems]


@pytest.mark.parametrize(
    ("pattern", "path", "on_github", "on_gitlab"),
    [
        ("*", ".hidden/a/b.py", True, True),
        ("*.js", "web/a.js", True, True),
        ("*.js", "web/a.JS", False, False),
        ("docs/*", "docs/a.md", True, True),
        ("docs/*", "docs/deep/a.md", False, False),
        ("docs/*", "web/docs/a.md", False, True),
        ("apps/", "web/apps/deep/a.py", True, True),
        ("apps/", "web/apps", False, False),
        ("/apps/", "web/apps/a.py", False, False),
        ("/apps/github", "apps/github/a.py", True, False),
        ("**/logs", "a/b/logs/c/d.txt", True, False),
        ("/docs/**", "docs/deep/a.md", True, False),
        ("/docs/**", "docs/a.md", True, True),
        ("/docs/**/index.md", "docs/index.md", True, True),
        ("/docs/*/index.md", "docs/a/b/index.md", False, False),
        ("/a?c.py", "abc.py", True, True),
        ("/a[bc].py", "ab.py", False, True),
        (r"/app/\[id\]/", "app/[id]/page.tsx", True, True),
        (r"my\ docs/", "my docs/a.md", True, True),
        (r"\#notes", "#notes", False, True),
        ("/", "a.py", False, True),
        ("**/" * 60 + "*a" * 60 + "b", "a/" * 80 + "a" * 200, False, False),
    ],
)
def test_the_hosts_differ_in_their_patterns(pattern, path, on_github, on_gitlab):
    matched = [bool(read(f"{pattern} @a", host)[0](path)) for host in ("GitHub", "GitLab")]
    assert matched == [on_github, on_gitlab]


def test_github_takes_the_last_valid_line():
    lines = ["* @Org/All", "*.go go@example.com @b # not @c", "/free/", "*.go nobody", "!a.go @d", "a[bc] @e"]
    teams, wrong = read("\n".join(lines), "GitHub")
    assert [teams(path) for path in ("a.py", "a.go", "free/a.go")] == [
        ["@org/all"],
        ["go@example.com", "@b"],
        [],
    ]
    assert wrong == [4, 5, 6]


def test_gitlab_judges_each_section_apart():
    lines = [
        "* @all", "!*.lock", "a.lock @late", "^[Docs][2] @writers", "*.md", "/api/*.md @g/sub/api typo",
        "[Broken", "^[Ruby]", "*.rb @@maintainer # and @c", "*.erb", "[RUBY]", "/b.rb @b",
    ]  # fmt: skip
    teams, wrong = read("\n".join(lines), "GitLab")
    assert {path: teams(path) for path in ("a.lock", "a.md", "api/a.md", "a.rb", "b.rb")} == {
        "a.lock": [],
        "a.md": ["@all", "@writers"],
        "api/a.md": ["@all", "@g/sub/api"],
        "a.rb": ["@all", "@@maintainer", "@c"],
        "b.rb": ["@all", "@b"],
    }
    assert wrong == [6, 7, 10]
    rules = CodeOwners("repo/CODEOWNERS", "\n".join(lines), "GitLab", [])
    sections = [(last.section, last.is_optional) for *_, last in map(rules.claims, ("a.md", "b.rb"))]
    assert sections == [("Docs", True), ("Ruby", False)]


@pytest.mark.parametrize(
    ("files", "remote", "wanted"),
    [
        ({"CODEOWNERS": "", ".github/CODEOWNERS": ""}, "", (".github/CODEOWNERS", "GitHub")),
        ({"CODEOWNERS": "", ".github/CODEOWNERS": ""}, "gitlab.acme.io/a/b", ("CODEOWNERS", "GitLab")),
        ({"docs/CODEOWNERS": "", ".gitlab/CODEOWNERS": ""}, "gitlab.com/a/b", ("docs/CODEOWNERS", "GitLab")),
        ({".gitlab/CODEOWNERS": ""}, "github.com/a/b", (".gitlab/CODEOWNERS", "GitLab")),
        ({"CODEOWNERS": "[Docs] @a\n*.md"}, "", ("CODEOWNERS", "GitLab")),
        ({"CODEOWNERS": "[Dd]ocs/ @a"}, "github.com/gitlab/b", ("CODEOWNERS", "GitHub")),
    ],
)
def test_which_file_counts(files, remote, wanted):
    assert choose(files, lambda: [remote]) == wanted


def workload(name, labels, namespace="shop"):
    return (
        f"{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}, namespace: {namespace}}}, spec: "
        f"{{template: {{metadata: {{labels: {{{labels}}}}}, spec: {{containers: [{{image: a}}]}}}}}}}}"
    )


def entity(name, owner, annotations="", kind="Component", metadata=""):
    return (
        f"{{apiVersion: backstage.io/v1alpha1, kind: {kind}, metadata: {{name: {name}, {metadata} "
        f"annotations: {{{annotations}}}}}, spec: {{owner: '{owner}'}}}}"
    )


def test_the_catalog_ties_components_to_workloads_and_folders(tmp_path):
    selector = "backstage.io/kubernetes-label-selector: 'tier in (a, b),!canary'"
    built = build(
        tmp_path,
        f"""
        --- .github/CODEOWNERS
        /k8s/ @org/platform
        /cart/free.py
        --- docs/CODEOWNERS
        * @shadowed
        --- k8s/all.yaml
        {{apiVersion: v1, kind: List, items: [
          {workload("one", "backstage.io/kubernetes-id: cart")}, {workload("two", "tier: a")},
          {workload("three", "tier: a, canary: x")}, {workload("four", "tier: b", "other")},
          {workload("mail", "app: mail")}]}}
        --- cart/catalog-info.yaml
        {entity("cart", "Carts", "backstage.io/kubernetes-id: cart")}
        --- cart/app.py
        --- cart/free.py
        --- web/app.py
        --- catalog-info.yaml
        {{apiVersion: backstage.io/v1alpha1, kind: Location,
          spec: {{targets: [./catalog/*.yaml, catalog-info.yaml]}}}}
        --- catalog/tiers.yaml
        {entity("tiers", "user:default/ann", selector + ", backstage.io/kubernetes-namespace: shop")}
        --- catalog/mail.yaml
        {entity("mail", "post", metadata="namespace: eu,")}
        --- catalog/web.yaml
        {entity("web", "web", "backstage.io/source-location: 'url:https://example.com/org/repo/tree/main/web/'")}
        --- catalog/wrong.yaml
        {entity("wrong", "component:x")}
        --- skeleton/catalog-info.yaml
        {entity("made", "${{ values.owner }}")}
        """,
    )
    assert named_edges(built.graph, "MAINTAINED_BY") == {
        ("one", "group:carts"), ("two", "user:ann"), ("three", "@org/platform"), ("four", "@org/platform"),
        ("mail", "group:eu/post"), ("k8s/all.yaml", "@org/platform"), ("cart/app.py", "group:carts"),
        ("cart/catalog-info.yaml", "group:carts"), ("web/app.py", "group:web"),
    }  # fmt: skip
    assert [(problem.place.path, problem.kind) for problem in built.problems] == [
        ("catalog/wrong.yaml", "invalid catalog entry"),
        ("docs/CODEOWNERS", "unused CODEOWNERS"),
    ]


def test_a_root_inside_a_repository_follows_the_rules_at_its_top(tmp_path):
    write(tmp_path, "--- apps/web/a.py\n--- apps/web/CODEOWNERS\n* @inner")
    (tmp_path / "CODEOWNERS").write_bytes(b"\xef\xbb\xbf* @all\r\n/apps/web/*.py @web\r\n")
    git(tmp_path, "init")
    graph = kg.build_graph(tmp_path / "apps/web", workers=0).graph
    assert named_edges(graph, "MAINTAINED_BY") == {("a.py", "@web"), ("CODEOWNERS", "@all")}
    edge = graph.edges["file:web:a.py", "MAINTAINED_BY", "team:@web", ""]
    assert (edge.properties["path"], edge.properties["line"]) == ("../../CODEOWNERS", 2)


def test_an_edit_matches_only_its_own_file_and_gives_the_graph_of_a_clean_build(tmp_path, monkeypatch):
    root = write(
        tmp_path / "repo",
        """
        --- CODEOWNERS
        * @all
        /jobs/ @jobs
        --- compose.yaml
        services: {web: {build: ., command: python web/a.py}}
        --- Dockerfile
        FROM python
        COPY . .
        --- web/a.py
        --- jobs/b.py
        --- jobs/c.py
        """,
    )
    state, asked, of_file = State(), [], Ownership.of_file
    monkeypatch.setattr(Ownership, "of_file", lambda self, file: asked.append(file) or of_file(self, file))
    steps = [
        ("", "@all"),
        ("--- compose.yaml\nservices: {web: {build: ., command: python jobs/b.py}}", "@jobs"),
        ("--- CODEOWNERS\n* @new", "@new"),
        ("--- web/a.py\nx = 1", "@new"),
    ]
    for edit, team in steps:
        clean = kg.build_graph(write(root, edit), workers=0).linked.graph
        asked.clear()
        graph = run_stages(Survey({"repo": root}, None, Cache(None)), silent, 0, state).linked.graph
        assert (graph.nodes, dict(graph.edges.items())) == (clean.nodes, dict(clean.edges.items()))
        assert ("web", team) in named_edges(graph, "MAINTAINED_BY")
    assert "repo/web/a.py" in asked and "repo/jobs/c.py" not in asked
