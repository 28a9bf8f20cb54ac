"""`cargo test`, by an integration target or by the names of unit tests."""

import re

from query.impact.runners.common import UNKNOWN_RUNNER, Files, Selection, TestFile

_TARGET = re.compile(r"tests/([^/]+)(?:\.rs|/main\.rs)")
_MARKS_TESTS = re.compile(r"#\[(\w+::)*(test|rstest|test_case|quickcheck)\b|^\w+!", re.MULTILINE)
_MARKED_FUNCTION = re.compile(r"#\[(?:\w+::)*(?:test|rstest)\b[^{]*?\bfn (\w+)")


def select(test: TestFile, files: Files) -> Selection | None:
    crate = files.nearest(test.file, "Cargo.toml")
    path = test.file[len(crate or "") + 1 :]
    if path.startswith("benches/") or not (test.text is None or _MARKS_TESTS.search(test.text)):
        return None
    if crate is None:
        return UNKNOWN_RUNNER
    # A manifest that lists its targets may give them any names.
    manifest = files.text(f"{crate}/Cargo.toml")
    if (target := _TARGET.fullmatch(path)) and "[[test]]" not in manifest and "autotests" not in manifest:
        return Selection("cargo", crate, ("cargo", "test"), [f"--test={target[1]}"])
    names = [case.rpartition(".")[2] for case in test.cases]
    if names and set(_MARKED_FUNCTION.findall(test.text or "")).issuperset(names):
        return Selection("cargo", crate, ("cargo", "test", "--tests", "--"), names)
    return Selection("cargo", crate, ("cargo", "test", "--tests"), ())
