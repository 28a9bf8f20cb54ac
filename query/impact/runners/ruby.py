"""RSpec and Minitest, by files."""

import posixpath
import re

from query.impact.runners.common import Files, Selection, TestFile, path_from, root_of

_MINITEST_FILE = re.compile(r"(test_.*|.*_test|.*_spec)\.rb")
_DEFINES_TESTS = re.compile(
    r"^\s*(def test_|(test|it|should|specify)[ (]|describe[ (])|^\s*include \S*Test", re.MULTILINE
)
# `ruby` runs one file, and gives it the others as arguments.
_REQUIRE_ALL = "ARGV.shift(ARGV.size).each { |file| require File.expand_path(file) }"


def select(test: TestFile, files: Files) -> Selection | None:
    name, text = posixpath.basename(test.file), test.text
    if not _MINITEST_FILE.fullmatch(name) or "/fixtures/" in test.file:
        return None
    bundle = files.nearest(test.file, "Gemfile")
    folder = files.nearest(test.file, "Gemfile", ".rspec") or root_of(test.file)
    start, paths = ("bundle", "exec") if bundle else (), [path_from(folder, test.file)]
    if name.endswith("_spec.rb") and not _is_minitest_spec(test, folder, files):
        return Selection("rspec", folder, (*start, "rspec"), paths)
    if name == "test_helper.rb" or not (text is None or test.has_cases or _DEFINES_TESTS.search(text)):
        return None
    if files.has(f"{folder}/bin/rails"):
        return Selection("minitest", folder, ("bin/rails", "test"), paths)
    return Selection(
        "minitest", folder, (*start, "ruby", "-Ilib", "-Itest", "-Ispec", "-e", _REQUIRE_ALL), paths
    )


def _is_minitest_spec(test: TestFile, folder: str, files: Files) -> bool:
    texts = (test.text or "", files.text(f"{folder}/spec/spec_helper.rb"), files.text(f"{folder}/Gemfile"))
    joined = "\n".join(texts).lower()
    return "minitest" in joined and "rspec" not in joined and not files.has(f"{folder}/.rspec")
