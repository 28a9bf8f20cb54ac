"""The text of a repository's files as a summary has it: with no secret, and only where kg reads that kind."""

import posixpath
import re
from collections.abc import Callable

from graph_model.content import text_of
from graph_model.errors import KgError
from graph_model.place import split_key
from graph_model.published import PublishedFile
from graph_model.secret_names import is_secret_name
from graph_model.secrets import redact_file
from graph_model.tree import Tree
from infra_parsers.declared_secrets import DeclaredSecrets
from infra_parsers.kubernetes import packages
from infra_parsers.redacted_files import redact_configuration
from ingest.extract.mentions import dialect_of
from ingest.extract.search_text import is_markdown
from ingest.languages import language_of
from ingest.languages.templates import is_template

# Beside source files, templates and the configuration that may name code.
_READ = re.compile(
    r"\.(tf|tofu|tfvars|hcl|tftpl|tpl|tmpl|template|sql|ddl|prisma|graphqls?|gql|csproj|fsproj|vbproj|props|"
    r"targets|sln|mod|work|gemspec|sbt|hocon|nginx|lua|bicep|jsonnet|libsonnet|cue|nomad|dockerfile|ru|in)$|"
    r"(^|\.)env(\.|-|$)|requirements.*\.txt$|^(cmakelists|notes)\.txt$|^\.(git(attributes|modules)|\w+ignore)$|"
    r"^(gem|pip|tilt|caddy|container|earth)file|^(constraints|runtime)\.txt$|^codeowners$|"
    r"^(mix|gemfile)\.lock$"
)
_LARGEST_JSON = 1_000_000
_GRADLE_FILES = (".gradle", ".gradle.kts", ".versions.toml")
# Redaction takes `"io.jsonwebtoken:jjwt:1.0"` for a token and its value.
_GRADLE_DEPENDENCY = re.compile(
    r"""\s*(?P<name>[\w-]+)(?: *= *(?=.*:.*:)|[ (]+(?:platform\()?)"""
    r"""["']\w+(?:\.[\w-]+)+:[\w.-]+(?::[\d$][\w.${}-]*)?["'][\s){,]*"""
)


def published_files(tree: Tree) -> dict[str, PublishedFile]:
    """By path, for a tree of one root."""
    paths = {split_key(file)[1]: file for file in tree.files}
    texts = {path: tree.text(file) for path, file in paths.items() if _is_read(file, tree.text)}
    kept = _without_secrets(texts)
    return {
        path: PublishedFile(tree.digests[file], kept.get(path), _members(tree, file))
        for path, file in paths.items()
    }


def _is_read(file: str, text: Callable[[str], str]) -> bool:
    name = posixpath.basename(file).lower()
    if name.endswith((packages.SUFFIX, ".lock.hcl")):
        return False
    if name.endswith(".json") and len(text(file)) > _LARGEST_JSON:
        return False
    if language_of(file) or is_markdown(file) or is_template(file) or dialect_of(file) or _READ.search(name):
        return True
    return "." not in name and (text(file).startswith("#!") or "/nginx" in file)


def _without_secrets(texts: dict[str, str]) -> dict[str, str]:
    declared = DeclaredSecrets(texts)
    return {
        path: _redacted(path, declared.removed_from(path, text), declared)
        for path, text in texts.items()
        if path not in declared.files
    }


def _redacted(path: str, text: str, declared: DeclaredSecrets) -> str:
    is_source = language_of(f"/{path}") or is_markdown(path)
    redacted = redact_file(path, text) if is_source else redact_configuration(path, text)
    if redacted == text:
        return text
    before, after = text.split("\n"), redacted.split("\n")
    harmless = declared.pointing_lines(path, text)
    if path.endswith(_GRADLE_FILES):
        harmless += (at for at, line in enumerate(before) if _is_gradle_dependency(line))
    for at in harmless:
        after[at : at + 1] = [before[at]]
    return "\n".join(after)


def _is_gradle_dependency(line: str) -> bool:
    declared = _GRADLE_DEPENDENCY.fullmatch(line)
    return declared is not None and not is_secret_name(declared["name"])


def _members(tree: Tree, file: str) -> dict[str, str] | None:
    if not file.endswith(packages.SUFFIX):
        return None
    try:
        members = packages.unpack("", tree.data(file))
    except KgError:
        return None  # Whatever deploys it reports that it cannot be read.
    texts = {file: text_of(data) for file, data in members.items() if b"\0" not in data}
    return _without_secrets({file[1:]: texts[file] for file in texts if _is_read(file, texts.__getitem__)})
