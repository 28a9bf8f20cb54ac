"""The files that say what a service is built with."""

import posixpath
import re
from collections.abc import Collection

LOCK_FILE = re.compile(r"(?i)(\.lock(file)?|-lock\.(json|yaml)|/go\.sum)$")
_MANIFEST = re.compile(
    r"(?i)/(package\.json|go\.mod|(pyproject|cargo|[^/]*\.versions)\.toml|pom\.xml|(gem|pip)file|composer\.json"
    r"|mix\.exs|build\.(gradle(\.kts)?|sbt)|requirements[^/]*\.txt|[^/]*\.(csproj|fsproj|gemspec|props))$"
)
_DOCKERFILE = re.compile(r"(?i)[/.](docker|container)file[^/]*$")


def is_build_file(file: str) -> bool:
    return any(pattern.search(file) for pattern in (_MANIFEST, LOCK_FILE, _DOCKERFILE))


def follows_its_manifest(file: str, changed: Collection[str]) -> bool:
    """Whether it is a lock file whose change the manifest beside it tells in fewer lines."""
    beside = (other for other in changed if posixpath.dirname(other) == posixpath.dirname(file))
    return bool(LOCK_FILE.search(file)) and any(map(_MANIFEST.search, beside))
