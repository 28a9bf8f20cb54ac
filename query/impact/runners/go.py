"""`go test`, by packages, and by `-run` where only plain test functions are reached."""

import posixpath
import re

from query.impact.runners.common import UNKNOWN_RUNNER, Files, Selection, TestFile

_RUN = re.compile(r"(Test|Example|Fuzz)\w*")
_DEFINES_TESTS = re.compile(r"^func (\(.*?\) )?(Test|Example|Fuzz|init\()|^var _ = ", re.MULTILINE)
_CONSTRAINT = re.compile(r"^//go:build (.*)", re.MULTILINE)
_TAG = re.compile(r"(?<![!\w.])\w[\w.]*")
_NEGATED_GROUP = re.compile(r"!\([^()]*\)")
# The toolchain sets these tags itself.
_BUILT_IN = re.compile(
    r"go1\..*|goexperiment\..*|cgo|gc|gccgo|race|msan|asan|unix|aix|android|darwin|dragonfly|\w+bsd|illumos|ios|js"
    r"|linux|plan9|solaris|wasip1|windows|zos|386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm"
)


def select(test: TestFile, files: Files) -> Selection | None:
    module = files.nearest(test.file, "go.mod")
    parts = test.file[len(module or "") + 1 :].split("/")
    tags = _tags(test.text or "")
    is_hidden = "ignore" in tags or any(part == "testdata" or part[0] in "_." for part in parts)
    if not test.file.endswith("_test.go") or is_hidden:
        return None
    if test.text is not None and not _DEFINES_TESTS.search(test.text):
        return None
    names = [case for case in test.cases if not case.startswith("Benchmark")]
    if test.cases and not names:
        return None
    if module is None:
        return UNKNOWN_RUNNER
    command = ("go", "test", *(("-tags", ",".join(tags)) if tags else ()))
    package = posixpath.join(".", *parts[:-1])
    if names and "TestMain" not in names and all(map(_RUN.fullmatch, names)):
        return Selection("go", module, command, [package, *names], _by_name)
    return Selection("go", module, command, [package])


def _tags(text: str) -> list[str]:
    """Those without which the file is not compiled."""
    constraint = _CONSTRAINT.search(text.partition("\npackage ")[0])
    tags = _TAG.findall(_NEGATED_GROUP.sub("", constraint[1])) if constraint else []
    return sorted({tag for tag in tags if not _BUILT_IN.fullmatch(tag)})


def _by_name(selectors: list[str]) -> list[str]:
    names = [selector for selector in selectors if selector[0] != "."]
    return ["-run", f"^({'|'.join(names)})$", *(selector for selector in selectors if selector[0] == ".")]
