"""Applications that their framework's own files give away."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from graph_model.place import Problem
from graph_model.tree import Tree
from infra_parsers.projects.model import Program, code_of, ports_in, shipped


class _Framework(NamedTuple):
    manifest: str
    beside: str  # Paths from the manifest's folder that only an application has, with spaces between.
    port: int = 0
    mark: str = ""  # What the manifest must say.
    port_in: str = ""


_FRAMEWORKS = (
    _Framework("config.ru", "config/application.rb", 3000, port_in="config/puma.rb"),
    _Framework("config.ru", "Gemfile", 9292, r"(?m)^\s*run\b"),
    _Framework("artisan", "composer.json", 8000),
    _Framework("composer.json", "public/index.php", 8000),
    _Framework(
        "mix.exs", "config/dev.exs", 4000, r"(?s)\bmod:.*\{:(phoenix|plug_cowboy|bandit),", "config/dev.exs"
    ),
    _Framework(
        "cargo.toml",
        "src/main.rs",
        0,
        r"(?m)^(axum|actix-web|rocket|warp|tonic|poem|salvo|tide|[\w-]*tungstenite|lapin|amqprs|rdkafka)\b",
        "src/main.rs",
    ),
    _Framework("cargo.toml", "src/main.rs Dockerfile", 0, r"(?m)^(tokio|async-std)\b", "src/main.rs"),
)


def find(tree: Tree, _: list[Problem]) -> Iterator[Program]:
    gems = set(map(posixpath.dirname, tree.named("*.gemspec")))
    taken = set()
    for framework in _FRAMEWORKS:
        for manifest in shipped(tree, framework.manifest):
            folder = posixpath.dirname(manifest)
            has_files = all(f"{folder}/{path}" in tree for path in framework.beside.split())
            is_application = has_files and folder not in gems
            if is_application and folder not in taken and re.search(framework.mark, tree.text(manifest)):
                taken.add(folder)
                stating = f"{folder}/{framework.port_in}"
                ports = ports_in(code_of(tree, stating)) if stating in tree else []
                yield Program(folder, manifest, ports=ports, default_port=framework.port)
