"""What may read a variable beyond the code that a service is seen to run."""

import re
from functools import cached_property

from graph_model.place import split_key
from infra_parsers import images
from ingest.link.deployment.code import Code
from ingest.link.deployment.libraries import Libraries
from ingest.link.deployment.model import Deployed
from ingest.link.deployment.names import words
from ingest.link.parsed_files import ParsedFiles

_TEMPLATE = re.compile(r"\.(erb|ejs|njk|j2|jinja2?|twig|hbs|html?|vue|svelte|template|tmpl|sh|bash)$")
_SETTINGS_FILE = re.compile(
    r"\.(properties|conf|ini|cfg)$|/(src/main/resources|config)/[^/]*\.(ya?ml|xml|json)$"
)
# Where a project's files spell the organisation that it belongs to.
_OWNERS = {
    "package.json": r'"name"\s*:\s*"@([\w.-]+)/',
    "composer.json": r'"name"\s*:\s*"([\w.-]+)/',
    "go.mod": r"(?m)^module\s+[^/\s]+/([\w.-]+)/",
}
# Many a library has one of these in its name, and none names its variables after it.
_COMMON_WORDS = {
    "api",
    "app",
    "base",
    "client",
    "config",
    "env",
    "http",
    "is",
    "max",
    "server",
    "service",
    "use",
}
# Frameworks whose own variables start with other words than their name.
_FRAMEWORK_WORDS = {
    "laravel": "app auth bcrypt broadcast cache db filesystem log mail memcached queue redis session",
    "symfony": "app database mailer messenger trusted",
}
# A whole text such as "SHOP" or "SHOP_", or the fixed start of one such as `SHOP_${key}`.
_PREFIX_LITERAL = re.compile(r"""["'`]\^?([A-Z][A-Z\d_]+)(?:["'`]|(?<=_)[{$%#*])""")
_PREFIXES = ParsedFiles(lambda _, text, __: {one.rstrip("_") for one in _PREFIX_LITERAL.findall(text)})
_IN_CAPITALS = re.compile(r"[A-Z][A-Z\d_]+")
# Nearly every variable is in capitals, and those words are few and quick to find.
_CAPITAL_WORDS = ParsedFiles(lambda _, text, __: set(re.findall(r"[A-Z](?<!\w.)[A-Z\d_]+\b", text)))
_ALL_WORDS = ParsedFiles(lambda _, text, __: set(re.findall(r"\w+", text)))
_SHORTEST_TOOL = 5  # Whose name may start a word, as in PYLINTHOME.
_JVM_OWNER = re.compile(r"/src/main/(?:java|kotlin|scala)/[a-z]{2,3}/(?:(?:gov|co|ac|org|com)/)?(\w+)/")


class OtherReaders:
    def __init__(self, code: Code, libraries: Libraries) -> None:
        self._code, self._libraries = code, libraries
        self._has_library: dict[Deployed, bool] = {}
        self._words: dict[ParsedFiles[set[str]], set[str]] = {}

    def mention(self, name: str) -> bool:
        """Whether any source or template has the name. A test that sets it shows that something needs it."""
        tree, kind = self._code.tree, _CAPITAL_WORDS if _IN_CAPITALS.fullmatch(name) else _ALL_WORDS
        if kind not in self._words:
            files = (file for file in tree.files if self._code.is_source(file) or _TEMPLATE.search(file))
            self._words[kind] = set[str]().union(*(kind.of(tree, file, []) for file in files))
        return name in self._placeholders or name in self._words[kind]

    def has_prefix_of(self, deployed: Deployed, name: str) -> bool:
        """Whether its source has the start of the name as a text, to which a library may add the rest."""
        starts = {name[: separator.start()] for separator in re.finditer("_", name)}
        sources = filter(self._code.is_source, deployed.files)
        return any(not starts.isdisjoint(_PREFIXES.of(self._code.tree, file, [])) for file in sources)

    def is_for_dependency(self, deployed: Deployed, name: str) -> bool:
        """Libraries and tools start the names of their variables with their own."""
        parts, known = re.findall(r"[a-z\d]+", name.lower()), self._libraries.words(deployed)
        first = "".join(parts[:1])
        starts = {first, "".join(parts[:2]), *(first[:end] for end in range(_SHORTEST_TOOL, len(first)))}
        is_frameworks = any(first in _FRAMEWORK_WORDS[one].split() for one in known & _FRAMEWORK_WORDS.keys())
        return is_frameworks or not known.isdisjoint(starts - _COMMON_WORDS)

    def has_absent_library(self, deployed: Deployed) -> bool:
        """Whether it imports a package of its own organisation, which is where shared settings are read."""
        if deployed not in self._has_library:
            owners = self._owners(deployed)
            self._has_library[deployed] = any(
                not owners.isdisjoint(words(str(package.properties["name"])))
                for file in deployed.files
                for package, _ in self._code.packages.get(file, ())
            )
        return self._has_library[deployed]

    @cached_property
    def _placeholders(self) -> set[str]:
        """A file of settings may set a name as well as read it, so only these count."""
        tree = self._code.tree
        settings = map(tree.text, filter(_SETTINGS_FILE.search, tree.files))
        return set[str]().union(
            *(re.findall(r"(?:\$\{\??(?:env[.:])?|%env\(|ENV\[.)(\w+)", text) for text in settings)
        )

    def _owners(self, deployed: Deployed) -> set[str]:
        """An organisation starts the names of its images, its packages and often its repositories."""
        tree = self._code.tree
        names = [owner[1] for file in deployed.files if (owner := _JVM_OWNER.search(file))]
        for source in deployed.sources:
            root = split_key(source.home)[0]
            names += [root, *images.repository(source.container.image).split("/")[-2:-1]]
            for manifest, pattern in _OWNERS.items():
                files = filter(tree.__contains__, (f"{source.home}/{manifest}", f"{root}/{manifest}"))
                names += [owner for file in files for owner in re.findall(pattern, tree.text(file))]
        return {word for name in set(names) for word in words(name)[:1]}
