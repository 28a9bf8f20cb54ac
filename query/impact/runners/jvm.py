"""Maven and Gradle, by classes."""

import posixpath
import re

from graph_model.tree import folders_above
from query.impact.runners.common import UNKNOWN_RUNNER, Files, Selection, TestFile, path_from

_SOURCE_SET = re.compile(r"(.*)/src/(\w+)/")
_PACKAGE = re.compile(r"^package\s+([\w.`]+)", re.MULTILINE)
_NAMED_AS_TEST = re.compile(r"Test\w*|\w*(Tests?|TestCase|IT|Spec)")
_INTEGRATION = re.compile(r"IT[A-Z]\w*|\w*IT(Case)?")
_GRADLE_FILES = ("build.gradle", "build.gradle.kts")
_GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_NOT_UNIT_TESTS = ("main", "testFixtures", "jmh", "gatling")
_ANDROID = re.compile(r"^android\s*\{", re.MULTILINE)
# Without this, Maven fails in each module that has none of the classes.
_MAY_HAVE_NONE = ("-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false")
_ONLY_INTEGRATION = (
    "-Dtest=NONE",
    "-Dfailsafe.failIfNoSpecifiedTests=false",
    "-Dit.failIfNoSpecifiedTests=false",
)


def select(test: TestFile, files: Files) -> Selection | None:
    laid_out = _SOURCE_SET.match(test.file)
    source_set = laid_out[2] if laid_out else "test"
    names = [name for name, has_tests in test.classes.items() if _is_run(test, name, has_tests)]
    if not names or source_set in _NOT_UNIT_TESTS:
        return None
    if not all(map(str.isidentifier, names)):
        return UNKNOWN_RUNNER
    package = _PACKAGE.search(test.text or "")
    classes = [f"{package[1].replace('`', '')}.{name}" if package else name for name in names]
    module = files.nearest(test.file, "pom.xml", *_GRADLE_FILES, *_GRADLE_SETTINGS)
    if module is None:
        return UNKNOWN_RUNNER
    if files.has(f"{module}/pom.xml"):
        return _maven(test, module, classes, files)
    if laid_out and len(laid_out[1]) > len(module):
        module = laid_out[1]  # A subproject needs no build file of its own.
    return _gradle(test, module, source_set, classes if package else [f"*{name}" for name in names], files)


def _is_run(test: TestFile, name: str, has_tests: bool) -> bool:
    """A class with no test that kg knows may inherit them from a library, or hold them in a DSL."""
    text = test.text or ""
    if re.search(rf"\babstract\s+(\w+\s+)*class\s+{re.escape(name)}\b", text):
        return False
    inherits = re.search(rf"\bclass\s+{re.escape(name)}\b[^{{]*(extends|:)|@(Suite|RunWith|Test)", text)
    return has_tests or bool(_NAMED_AS_TEST.fullmatch(name) and (inherits or test.text is None))


def _maven(test: TestFile, module: str, classes: list[str], files: Files) -> Selection:
    """It runs at the top of the reactor, so that the modules which this one needs are built from source."""
    top = module
    for folder in folders_above(module):
        listed = re.findall(r"<module>\s*(.*?)\s*</module>", files.text(f"{folder}/pom.xml"))
        if any(posixpath.normpath(f"{folder}/{path}").removesuffix("/pom.xml") == top for path in listed):
            top = folder
    # A comma would part the list of modules, and a colon would make an artifact's name.
    if re.search("[,:]", module[len(top) :]):
        top = module
    modules = [f".{module[len(top) :]}"]
    program = "./mvnw" if files.has(f"{top}/mvnw") else "mvn"
    if "@Nested" in (test.text or ""):
        classes = [*classes, *(f"{name}$*" for name in classes)]
    has_failsafe = any("failsafe" in files.text(f"{folder}/pom.xml") for folder in folders_above(test.file))
    if has_failsafe and _INTEGRATION.fullmatch(classes[0].rpartition(".")[2]):
        command = (program, "verify", *_MAY_HAVE_NONE, *_ONLY_INTEGRATION)
        return Selection("maven", top, command, modules + classes, _for_failsafe)
    return Selection("maven", top, (program, "test"), modules + classes, _for_surefire)


def _gradle(test: TestFile, module: str, source_set: str, classes: list[str], files: Files) -> Selection:
    # Android's run on a device, and another name may be that of any task.
    if source_set.startswith("android") or not (source_set == "it" or "test" in source_set.lower()):
        return UNKNOWN_RUNNER
    top = files.nearest(test.file, *_GRADLE_SETTINGS) or module
    task = {"commonTest": "jvmTest", "it": "integrationTest"}.get(source_set, source_set)
    if task == "test" and any(_ANDROID.search(files.text(f"{module}/{name}")) for name in _GRADLE_FILES):
        task = "testDebugUnitTest"
    program = "./gradlew" if files.has(f"{top}/gradlew") else "gradle"
    # A project's folder is known here, and its name is not.
    where = (f":{task}",) if module == top else ("-p", path_from(top, module), task)
    return Selection("gradle", top, (program, *where), classes, _for_gradle)


def _for_surefire(selectors: list[str]) -> list[str]:
    options = _for_maven("test", selectors)
    return [*options, *_MAY_HAVE_NONE] if "-pl" in options else options


def _for_failsafe(selectors: list[str]) -> list[str]:
    return _for_maven("it.test", selectors)


def _for_maven(property: str, selectors: list[str]) -> list[str]:
    """Those of modules start with a dot."""
    modules = [selector for selector in selectors if selector[0] == "."]
    classes = [selector for selector in selectors if selector[0] != "."]
    where = [] if modules == ["."] else ["-pl", ",".join(modules), "-am"]
    return [*where, f"-D{property}={','.join(classes)}"]


def _for_gradle(classes: list[str]) -> list[str]:
    return [word for name in classes for word in ("--tests", name)]
