"""The libraries that a service is built with, and the annotations that switch them on."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property

from graph_model.place import Place
from graph_model.tree import folders_above
from graph_model.usage import AddressLiteral
from ingest.link.deployment.code import Code
from ingest.link.deployment.entries import command_of
from ingest.link.deployment.manifests import all_listed, built_in, manifests_in
from ingest.link.deployment.model import Deployed

_JVM = ("pom.xml", "build.gradle", "build.gradle.kts")
_BUILD_STEP = re.compile(r"(?im)^(?:FROM|RUN)\s(?:.*\\\n)*.*")
_GRADLE_BLOCK = re.compile(
    r"""(?ms)^(?:(?:sub|all)projects|project\(["'][\w:-]*?([\w.-]+)["']\))\s*\{.*?^\}"""
)


class Libraries:
    def __init__(self, code: Code, literals: dict[str, list[AddressLiteral]]) -> None:
        self._code = code
        self._tree = code.tree
        self._literals = literals
        self._declared: dict[str, dict[str, Place]] = {}
        self._all_listed = cache(lambda folder: list(all_listed(self._tree, folder)))
        self.words = cache(self._words_of)

    def of(self, deployed: Deployed) -> dict[str, Place]:
        """By their names in lower case. Where programs share a manifest, only imports tell whose is which."""
        libraries: dict[str, Place] = {}
        for source in deployed.sources:
            if source.container.role == "main" and not self._is_shared(deployed, source.home):
                libraries |= self._declared_in(source.home)
        for file in deployed.files:
            if self._code.role(file) == "production":
                for package, place in self._code.packages.get(file, ()):
                    libraries.setdefault(str(package.properties["name"]).lower(), place)
                marks = (one for one in self._literals.get(file, ()) if one.kind == "mark")
                libraries |= {mark.text.lower(): mark.place for mark in marks}
        return libraries

    def _words_of(self, deployed: Deployed) -> set[str]:
        """In lower case: what it imports, what its manifests list, and what its image installs or starts."""
        packages = self._code.packages
        names = {str(one.properties["name"]) for file in deployed.files for one, _ in packages.get(file, ())}
        for source in deployed.sources:
            folders = (source.home, *folders_above(source.home))
            names.update(command_of(source), *map(self._all_listed, folders))
            if source.dockerfile:
                names.update(_BUILD_STEP.findall(self._tree.text(source.dockerfile)))
        return set(re.findall(r"[a-z][a-z\d]*", " ".join(names).lower()))

    def _is_shared(self, deployed: Deployed, home: str) -> bool:
        return deployed.follows_imports and any(
            other.entries != deployed.entries for other in deployed.site.built_from.get(home, ())
        )

    def _declared_in(self, folder: str) -> dict[str, Place]:
        """With those of its parents, and of the workspace's own modules among them."""
        if folder not in self._declared:
            libraries = self._declared.setdefault(folder, {})
            for file in manifests_in(self._tree, folder):
                libraries |= built_in(file, self._tree.text(file))
            if self._tree.is_folder(f"{folder}/src/main"):
                libraries |= self._inherited(folder)
            for name in list(libraries):
                for module in self._modules.get(name, ()):
                    excluded = _excluded(self._tree.text(libraries[name].file), name)
                    brought = {
                        key: at for key, at in self._declared_in(module).items() if key not in excluded
                    }
                    libraries |= {**brought, **libraries}
        return self._declared[folder]

    def _inherited(self, folder: str) -> Iterator[tuple[str, Place]]:
        for file in (f"{above}/{name}" for above in folders_above(folder) for name in _JVM):
            text = self._tree.text(file) if file in self._tree else ""
            if file.endswith(".xml"):
                yield from built_in(file, text).items()
                continue
            for block in _GRADLE_BLOCK.finditer(text):
                if block[1] in (None, posixpath.basename(folder)):
                    yield from built_in(file, "\n" * text.count("\n", 0, block.start()) + block[0]).items()

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        modules: dict[str, list[str]] = {}
        for folder in dict.fromkeys(map(posixpath.dirname, self._tree.named(*_JVM, "*.csproj"))):
            modules.setdefault(posixpath.basename(folder).lower(), []).append(folder)
        return {name: folders for name, folders in modules.items() if len(folders) == 1}


def _excluded(pom: str, module: str) -> list[str]:
    """What a Maven dependency is told not to bring."""
    within = r"(?:(?!</dependency>).)*?"
    listed = re.search(
        rf"(?is)<artifactId>\s*{re.escape(module)}\s*<{within}<exclusions>(.*?)</exclusions>", pom
    )
    return re.findall(r"<artifactid>\s*([\w.-]+)", listed[1].lower()) if listed else []
