"""How sure it is that the code which kg read is what a service runs, and that a line of it is reached."""

import posixpath
import re

from graph_model.deployment import UNKNOWN
from graph_model.tree import Tree
from infra_parsers import images
from infra_parsers.repositories import other_version
from ingest.link.deployment.guessing import BY_VARIABLES
from ingest.link.deployment.model import Deployed

# Images that hold a system or a language's runtime, and so have no settings of an application's.
_PLAIN_BASE = re.compile(
    r"(^|/)(scratch|alpine|debian|ubuntu|busybox|amazonlinux|centos|fedora|rockylinux|almalinux|wolfi-base|"
    r"static|ubi\d*[\w-]*|python|pypy|uv|node|nodejs|bun|deno|ruby|golang|go|rust|php|perl|elixir|erlang|"
    r"gcc|swift|dart|java|openjdk|jre|jdk|eclipse-temurin|amazoncorretto|zulu-openjdk[\w-]*|maven|gradle|"
    r"dotnet/[\w/-]+|distroless/[\w-]+|lambda/\w+)$"
)
_VERSION_OR_COMMIT = re.compile(r"\d+\.\d+|[0-9a-f]{7,}|^v?\d+$")
_BRANCH = re.compile(r"[\s})]*(if|elif|else|elsif|unless|case|when|switch|match|except|catch|rescue|try)\b")
_BLOCK_END = re.compile(r"\s*([)\]{]|end\b|$|#|//)")
_CHOICE = re.compile(r"\s(if|unless|else|or|and|\|\||&&|\?\??|\?:)\s")


def is_identified(deployed: Deployed) -> bool:
    """A source that was chosen for its variables cannot be judged by them."""
    return all(source.via != BY_VARIABLES for source in deployed.sources)


def has_plain_base(deployed: Deployed) -> bool:
    """Any other base image may set variables, and its entry point may read them.

    So may that of a Dockerfile which is named and is not there.
    """
    main = [source for source in deployed.sources if source.container.role == "main"]
    lost = (source.container.dockerfile for source in main if not source.dockerfile)
    return all(posixpath.basename(file) in ("", "Dockerfile") for file in lost) and all(
        not source.image.base or _PLAIN_BASE.search(images.repository(source.image.base)) for source in main
    )


def pinned_version(deployed: Deployed, tree: Tree) -> str:
    """The tag of an image that was built earlier, unless the checkout is at that version."""
    for source in deployed.sources:
        image = source.container.image
        tag = image.removeprefix(images.repository(image)).lstrip(":@").partition("@")[0]
        is_built_here = source.container.context or source.via == "Skaffold"
        if is_built_here or UNKNOWN in tag or not _VERSION_OR_COMMIT.search(tag):
            continue
        spellings = (tag, f"v{tag}", re.split(r"[-_]", tag)[-1])
        if all(other_version(tree, source.home, one, "", deployed.service.place) for one in spellings if one):
            return tag
    return ""


def branches_around(lines: list[str], number: int, name: str) -> list[int]:
    """The lines whose conditions decide if a name is read there. Indentation shows them in any language."""
    if not 0 < number <= len(lines):
        return []
    line = lines[number - 1]
    before, _, after = line.partition(name)
    is_tested = bool(_BRANCH.match(before))  # As in `if not environ[name]`.
    has_choice = _CHOICE.search(_BRANCH.sub("", before, count=1) if is_tested else before)
    branches = [number] if has_choice or re.search(r"\s(if|unless)\s", after) else []
    depth = _indentation(line)
    for earlier in reversed(range(1, number)):
        text = lines[earlier - 1]
        if not depth:
            break
        if _indentation(text) < depth and not _BLOCK_END.match(text):
            depth = _indentation(text)
            if _BRANCH.match(text) and "__main__" not in text:
                branches.append(earlier)
    return branches


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
