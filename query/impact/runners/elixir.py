"""`mix test`, by files."""

from query.impact.runners.common import UNKNOWN_RUNNER, Files, Selection, TestFile, path_from


def select(test: TestFile, files: Files) -> Selection | None:
    if not test.file.endswith("_test.exs"):
        return None
    project = files.nearest(test.file, "mix.exs")
    if project is None:
        return UNKNOWN_RUNNER
    return Selection("mix", project, ("mix", "test"), [path_from(project, test.file)])
