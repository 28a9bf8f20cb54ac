"""Jest, Vitest, Mocha, Node's own runner, Playwright and their like, by files."""

import re

from graph_model.tree import folders_above
from query.impact.runners.common import UNKNOWN_RUNNER, Files, Selection, TestFile, path_from, root_of

_NPX = ("npx", "--no-install")  # Or it would download a package that is not installed.
_COMMANDS = {
    "vitest": (*_NPX, "vitest", "run"),
    "react-scripts": (*_NPX, "react-scripts", "test", "--watchAll=false", "--runTestsByPath"),
    "jest": (*_NPX, "jest", "--runTestsByPath"),
    "mocha": (*_NPX, "mocha"),
    "ava": (*_NPX, "ava"),
    "karma": (*_NPX, "ng", "test", "--watch=false"),
    "jasmine": (*_NPX, "jasmine"),
    "playwright": (*_NPX, "playwright", "test"),
    "cypress": (*_NPX, "cypress", "run", "--spec"),
    "node": ("node", "--test"),
    "bun": ("bun", "test"),
}
_BY_IMPORT = {
    "vitest": "vitest",
    "@jest/globals": "jest",
    "node:test": "node",
    "bun:test": "bun",
    "ava": "ava",
    "@playwright/test": "playwright",
}
_BY_PACKAGE = ("vitest", "react-scripts", "jest", "mocha", "ava", "karma", "jasmine")
_IMPORT = re.compile(r"""(?:from|require\(|import)\s*["']([^"'\n]+)["']""")
_NAMED_AS_TEST = re.compile(r"[./_-](test|spec|cy)\.\w+$")
_IN_TEST_FOLDER = re.compile(r"/(__tests__|tests?|specs?)/")
_BESIDE_TESTS = re.compile(r"/(__mocks__|__fixtures__|fixtures|node_modules)/|\.d\.ts$")
_DEFINES_TESTS = re.compile(r"^([ \t]*)(?:\w+\.)?(?:describe|test|it|suite)(?:\.\w+)*[(`]", re.MULTILINE)
_TEST_SCRIPT = re.compile(r'"test"\s*:\s*"((?:[^"\\]|\\.)*)"')
_JEST_CONFIG = re.compile(r"jest[.-]e2e\.(config\.)?\w+|jest\.e2e\.config\.\w+")


def select(test: TestFile, files: Files) -> Selection | None:
    imports = _IMPORT.findall(test.text or "")
    if not _is_collected(test, imports):
        return None
    runner, folder = _runner(test.file, imports, files)
    if runner is None:
        return UNKNOWN_RUNNER
    command, path = _COMMANDS[runner], path_from(folder, test.file)
    match runner:
        case "jest" if ".e2e-spec." in test.file and (config := _config_of_e2e(test.file, folder, files)):
            command = (*command[:-1], "--config", config, command[-1])
        case "playwright":
            path = re.sub(r"[^\w/.-]", lambda mark: f"\\{mark[0]}", path.removeprefix("./"))
            path = re.sub("^-", "[-]", path)
        case "cypress":
            return Selection(runner, folder, command, [path], _joined)
        case "karma" if not files.has(f"{folder}/angular.json"):
            return UNKNOWN_RUNNER
        case "karma":
            path = f"--include={path}"
    return Selection(runner, folder, command, [path])


def _is_collected(test: TestFile, imports: list[str]) -> bool:
    if _BESIDE_TESTS.search(test.file) or any(name == "k6" or name.startswith("k6/") for name in imports):
        return False
    if _NAMED_AS_TEST.search(test.file):
        return True
    if not _IN_TEST_FOLDER.search(test.file):
        return False
    # Elsewhere, tests that are all indented are those of a function which test files call.
    is_direct = _IN_TEST_FOLDER.fullmatch(f"/{test.file.split('/')[-2]}/") is not None
    return test.text is None or any(is_direct or not indent for indent in _DEFINES_TESTS.findall(test.text))


def _runner(file: str, imports: list[str], files: Files) -> tuple[str | None, str]:
    """With the folder to run in: the nearest that configures it, or else that declares it."""
    package = files.nearest(file, "package.json") or root_of(file)
    known = next((_BY_IMPORT[name] for name in imports if name in _BY_IMPORT), None)
    if ".cy." in file.rpartition("/")[2] or "/cypress/" in file:
        known = "cypress"
    if known in ("node", "bun"):
        return known, package
    # A file that imports Jest's globals may still be run through react-scripts.
    candidates = ("react-scripts", "jest") if known == "jest" else (known,) if known else _BY_PACKAGE
    for folder in folders_above(file):
        manifest = files.text(f"{folder}/package.json")
        script = _TEST_SCRIPT.search(manifest)
        scripted = re.findall(r"[\w-]+", script[1]) if script else []
        for runner in sorted(candidates, key=lambda runner: runner not in scripted):
            configs = (f"{runner}.conf", f".{runner}rc")
            is_configured = any(name.startswith(configs) for name in files.names_in(folder))
            if is_configured or runner in scripted or f'"{runner}"' in manifest:
                return runner, folder
    return known, package


def _config_of_e2e(file: str, top: str, files: Files) -> str | None:
    """Nest keeps its end-to-end tests out of the main configuration."""
    for folder in folders_above(file):
        for name in filter(_JEST_CONFIG.fullmatch, files.names_in(folder) if len(folder) >= len(top) else ()):
            return path_from(top, f"{folder}/{name}")
    return None


def _joined(paths: list[str]) -> list[str]:
    """A comma in a name would part it, and the list holds globs."""
    return [",".join(re.sub(r"[,\[\]{}()!*]", "?", path) for path in paths)]
