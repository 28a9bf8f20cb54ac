"""`dotnet test`, by a project and a filter of classes."""

import re

from graph_model.tree import folders_above
from query.impact.runners.common import UNKNOWN_RUNNER, Files, Selection, TestFile, path_from

_NAMESPACE = re.compile(r"^\s*namespace\s+([\w.]+)", re.MULTILINE)
_MARKS_TESTS = re.compile(
    r"[\[,]\s*\w*(Fact|Theory|TestMethod|TestCase\w*|TestFixture|TestClass|Test)\s*[\](,]"
)


def select(test: TestFile, files: Files) -> Selection | None:
    text = test.text or ""
    names = [name for name, has_tests in test.classes.items() if has_tests]
    names = names or [name for name in test.classes if _MARKS_TESTS.search(text)]
    classes = [full for name in names if (full := _full_name(name, text))]
    if not classes:
        return None
    for folder in folders_above(test.file):
        for project in (f"{folder}/{name}" for name in files.names_in(folder) if name.endswith(".csproj")):
            return _of_project(folder, project, classes, files)
    return UNKNOWN_RUNNER


def _full_name(name: str, text: str) -> str | None:
    """With its innermost namespace, which is enough for `~`. None for an abstract class."""
    declared = re.search(rf"((?:\w+ +)*)(?:class|record)\s+{re.escape(name)}\b", text)
    if not name.isidentifier() or (declared and "abstract" in declared[1].split()):
        return None
    namespaces = _NAMESPACE.findall(text[: declared.start()]) if declared else []
    return ".".join((*namespaces[-1:], name))


def _of_project(folder: str, project: str, classes: list[str], files: Files) -> Selection:
    path, settings = path_from(folder, project), files.nearest(project, "global.json")
    if not (settings and "Microsoft.Testing.Platform" in files.text(f"{settings}/global.json")):
        return Selection("dotnet", folder, ("dotnet", "test", path), classes, _filter)
    # Under this platform each framework has options of its own.
    command, manifest = ("dotnet", "test", "--project", path), files.text(project).lower()
    if "xunit" in manifest:
        return Selection("dotnet", folder, (*command, "--filter-class"), [f"*{name}*" for name in classes])
    if "mstest" in manifest or "nunit" in manifest:
        return Selection("dotnet", folder, command, classes, _filter)
    return Selection("dotnet", folder, command, ())


def _filter(classes: list[str]) -> list[str]:
    return ["--filter", "|".join(f"FullyQualifiedName~{name}" for name in classes)]
