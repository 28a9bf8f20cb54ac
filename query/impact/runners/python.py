"""pytest, by node ids, and Django's runner, by labels."""

import posixpath
import re
from fnmatch import fnmatchcase

from query.impact.runners.common import UNKNOWN_RUNNER, Files, Selection, TestFile, path_from, root_of

# Each file that can configure pytest, with the text that shows that it does.
_CONFIGS = {
    "pytest.toml": "",
    "pytest.ini": "",
    ".pytest.ini": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}
_PROJECTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "manage.py")
_FILE_PATTERNS = re.compile(r"^python_files\s*=\s*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_USUAL_FILES = ("test_*.py", "*_test.py", "tests.py", "tests_*.py", "*_tests.py")
_RENAMES_TESTS = re.compile(r"^python_(functions|classes)\s*=", re.MULTILINE)
_DEFINES_TESTS = re.compile(
    r"^[ \t]*(async +)?def test|^class Test|^class \w+\(.*Test|^test\w* *=", re.MULTILINE
)
_LOAD_SCRIPT = re.compile(r"^(from|import) locust\b", re.MULTILINE)
# pytest runs nothing if one node id is not found, as in a module that skips or hides its tests.
_HIDES_TESTS = ("importorskip", "allow_module_level", "__test__", "load_tests")
_TEST_CASE = re.compile(r"\(.*TestCase\b")
_TOP_LEVEL = re.compile(r"^(?:(?:async +)?def|class) +(\w+)", re.MULTILINE)


def select(test: TestFile, files: Files) -> Selection | None:
    configured, config = _config(test.file, files)
    if not _is_collected(test, config):
        return None
    cases = [] if _RENAMES_TESTS.search(config) else _sure_cases(test)
    if not configured and (of_django := _of_django(test, cases, files)):
        return of_django
    folder = configured or files.nearest(test.file, *_PROJECTS) or root_of(test.file)
    path = path_from(folder, test.file)
    if odd := re.search(r"\[|::", path):  # pytest reads these in a path as the rest of a node id.
        path, cases = posixpath.dirname(path[: odd.start()]) or ".", []
    ids = [f"{path}::{case.replace('.', '::')}" for case in cases] or [path]
    return Selection("pytest", folder, ("python", "-m", "pytest"), ids)


def _config(file: str, files: Files) -> tuple[str | None, str]:
    """The folder and the text of the file that configures pytest for this one."""
    while folder := files.nearest(file, *_CONFIGS):
        for name, mark in _CONFIGS.items():
            if files.has(f"{folder}/{name}") and mark in (text := files.text(f"{folder}/{name}")):
                return folder, text
        file = folder
    return None, ""


def _of_django(test: TestFile, cases: list[str], files: Files) -> Selection | None:
    """A site has `manage.py`, and a reusable application `runtests.py`. None where pytest is the runner."""
    site = files.nearest(test.file, "manage.py", "runtests.py")
    if _uses_pytest(test, site or root_of(test.file), files):
        return None
    if site and files.has(f"{site}/manage.py"):
        command = ["python", "manage.py", "test"]
    elif site and "django" in files.text(f"{site}/runtests.py"):
        command = ["python", "runtests.py"]
    else:
        return UNKNOWN_RUNNER if "django.test" in (test.text or "") else None  # They need settings.
    module = test.file[len(site) + 1 : -3].split("/")
    if not all(map(str.isidentifier, module)):
        return UNKNOWN_RUNNER
    labels = [".".join((*module, case)) for case in cases] or [".".join(module)]
    return Selection("django", site, tuple(command), labels)


def _is_collected(test: TestFile, config: str) -> bool:
    stated = _FILE_PATTERNS.search(config)
    patterns = re.findall(r"[^\s\"',\[\]]+", stated[1]) if stated else _USUAL_FILES
    name = posixpath.basename(test.file)
    is_named = any(
        fnmatchcase(test.file, f"*/{glob}") if "/" in glob else fnmatchcase(name, glob) for glob in patterns
    )
    if not is_named or name == "conftest.py":
        return False
    if test.text is None:
        return True
    has_tests = (
        any(test.classes.values()) or _DEFINES_TESTS.search(test.text) or _RENAMES_TESTS.search(config)
    )
    return bool(has_tests) and not ("locust" in test.text and _LOAD_SCRIPT.search(test.text))


def _uses_pytest(test: TestFile, site: str, files: Files) -> bool:
    names = (*_PROJECTS, "requirements-dev.txt", "requirements-test.txt", "tox.ini")
    manifests = (files.text(f"{site}/{name}") for name in names)
    has_conftest = files.nearest(test.file, "conftest.py") is not None
    return has_conftest or any("pytest" in text for text in (test.text or "", *manifests))


def _sure_cases(test: TestFile) -> list[str]:
    """The reached cases, if the runner is sure to find every one by its name."""
    text = test.text
    if not test.cases or text is None or any(mark in text for mark in _HIDES_TESTS):
        return []
    top_level = set(_TOP_LEVEL.findall(text))
    for case in test.cases:
        top, _, method = case.partition(".")
        if top not in top_level or "." in method:
            return []
        if top not in test.classes:
            is_found = top.startswith("test") and not method
        else:
            is_found = (
                test.classes[top] and _is_test_class(test, top) and method.startswith("test" * bool(method))
            )
        if not is_found:
            return []
    return list(test.cases)


def _is_test_class(test: TestFile, name: str) -> bool:
    headers = test.base_headers(name)
    if any("ABC" in header for header in headers[:1]):
        return False
    is_plain = name.startswith("Test") and "def __init__" not in (test.text or "")
    return is_plain or any(map(_TEST_CASE.search, headers))
