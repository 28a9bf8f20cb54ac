"""Maven and Gradle modules that start a server framework."""

import posixpath
import re
from collections.abc import Iterator

from graph_model.place import Place, Problem
from graph_model.tree import Tree
from infra_parsers import app_config
from infra_parsers.projects.model import Program, code_of, ports_in, shipped

_STARTS = re.compile(
    r"@SpringBootApplication|\bSpringApplication(Builder\(|\.run\()|\brunApplication<|\bMicronaut\.(run|build)|"
    r"\bembeddedServer\(|\bEngineMain\b|\bJavalin\.create|extends Application<|\bServerBuilder\s*\.forPort|"
    r"\bcreateHttpServer\(|\bQuarkus\.run"
)
_MAIN = re.compile(r"\b(void|fun) main\s*\(")
# These need no main class.
_PLUGINS = re.compile(r"""quarkus-maven-plugin|id\W+io\.quarkus["']|io\.ktor\.server\.\w+\.EngineMain""")
_MAIN_NAME = re.compile(r"(Application|App|Main|Server|Bootstrap|Launcher|Starter)\.\w+$")
_NAME_KEYS = ("spring.application.name", "quarkus.application.name", "micronaut.application.name")
_MOST_CANDIDATES = 12  # A main class lies near the top of its packages.


def find(tree: Tree, _: list[Problem]) -> Iterator[Program]:
    manifests = {
        posixpath.dirname(f): f for f in shipped(tree, "pom.xml", "build.gradle", "build.gradle.kts")
    }
    # A Gradle module may be described wholly in its parent's build file.
    for file in shipped(tree, "application.y*ml", "application.properties", "bootstrap.y*ml"):
        folder, marked, _rest = file.partition("/src/main/resources/")
        if marked and manifests:
            manifests.setdefault(folder, file)
    for folder, manifest in sorted(manifests.items()):
        sources = [file for file in tree.under(f"{folder}/src/main") if file.endswith((".java", ".kt"))]
        named = sorted(filter(_MAIN_NAME.search, sources), key=lambda file: file.count("/"))
        top = sorted(sources, key=lambda file: file.count("/"))
        candidates = dict.fromkeys(named[:_MOST_CANDIDATES] + top[:_MOST_CANDIDATES])
        codes = (code_of(tree, file) for file in candidates)
        main = next((code for code in codes if _MAIN.search(code) and _STARTS.search(code)), "")
        if main or (sources and _PLUGINS.search(tree.text(manifest))):
            ports = [] if "Spring" in main else ports_in(main)
            yield Program(folder, manifest, _name(tree, folder), ports=ports, default_port=8080)


def _name(tree: Tree, folder: str) -> str:
    """Faults in these files are reported when they are read as configuration."""
    for file in tree.inside(f"{folder}/src/main/resources"):
        if re.fullmatch(r"(application|bootstrap)\.\w+", posixpath.basename(file)):
            for config in app_config.parse(file, Place(file), tree.text(file), [])[:1]:
                for entry in config.entries:
                    if entry.key in _NAME_KEYS and re.fullmatch(r"[\w.-]+", entry.value.strip()):
                        return entry.value.strip()
    return ""
