"""PHPUnit and Pest, by a filter of classes. Before version 10, PHPUnit ignores every path but the first."""

import posixpath
import re

from query.impact.runners.common import Files, Selection, TestFile, path_from, root_of

_PROJECTS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml", "composer.json")
_ABSTRACT = re.compile(r"^(abstract\s+class|trait)\s", re.MULTILINE)


def select(test: TestFile, files: Files) -> Selection | None:
    if not test.file.endswith("Test.php") or (_ABSTRACT.search(test.text or "") and len(test.classes) < 2):
        return None
    folder = files.nearest(test.file, *_PROJECTS) or root_of(test.file)
    paths = [path_from(folder, test.file)]
    if "pestphp/pest" in files.text(f"{folder}/composer.json"):
        return Selection("pest", folder, ("vendor/bin/pest",), paths)
    return Selection("phpunit", folder, ("vendor/bin/phpunit",), paths, _filtered)


def _filtered(paths: list[str]) -> list[str]:
    """A class has the name of its file."""
    if len(paths) == 1:
        return paths
    names = dict.fromkeys(re.sub(r"\W", ".", posixpath.basename(path).removesuffix(".php")) for path in paths)
    holder = posixpath.commonpath(paths)
    return ["--filter", f"/\\b({'|'.join(names)})::/", f"./{holder}"]
