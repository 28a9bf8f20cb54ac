"""Who looks after each file and each service, by CODEOWNERS and by Backstage's catalog."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from graph_model.deployment import Service
from graph_model.graph import Confidence
from graph_model.place import Place, Problem, split_key
from graph_model.tree import CODEOWNERS_PATHS, Tree, folders_above
from infra_parsers.ownership.backstage import Catalog, Component
from infra_parsers.ownership.claim import Claim
from infra_parsers.ownership.codeowners import CodeOwners, choose

__all__ = ["Claim", "Ownership"]

_ANY_FILE = "\0"  # A name that only the rules for a whole folder match.
_SUBMODULE = re.compile(r"^\s*path\s*=\s*(.+?)\s*$", re.MULTILINE)
_NOT_OURS = re.compile(r"/(vendor|third[_-]?party|node_modules|test\w*|fixtures|templates?|skeleton)/")


class Ownership:
    def __init__(self, tree: Tree) -> None:
        self.problems: list[Problem] = []
        self._rules: dict[str, tuple[str, CodeOwners]] = {}  # By top folder, with its path in the repository.
        self._read_codeowners(tree)
        catalog = Catalog(tree, self.problems)
        self._components = catalog.components
        self._by_folder: dict[str, list[Component]] = {}
        for component in self._components:
            self._by_folder.setdefault(component.folder or "", []).append(component)
        self.teams = {component.claim.team for component in self._components}
        self.teams.update(*(rules.teams for _, rules in self._rules.values()))
        self._names = ("codeowners", ".gitmodules", *sorted(catalog.names))
        self._basis = self._basis_in(tree)

    def holds_for(self, tree: Tree) -> bool:
        """Whether it would be read from the same files."""
        return self._basis == self._basis_in(tree)

    def of_file(self, file: str) -> list[Claim]:
        """The catalog speaks only for the files that no rule matches."""
        claims = self._by_rules(file)
        folder = next((folder for folder in folders_above(file) if folder in self._by_folder), None)
        return (self._by_catalog(folder) if folder else []) if claims is None else claims

    def of_service(
        self, service: Service, folders: Sequence[str], entries: Sequence[str]
    ) -> tuple[list[Claim], Confidence]:
        """`folders` hold its own source, and `entries` are the files that it starts in."""
        near = [one for one in self._components if one.namespace in ("", service.namespace)]
        if selecting := [component.claim for component in near if component.selects(service)]:
            return selecting, "exact"
        sources = [file for file in entries if not set(folders).isdisjoint(folders_above(file))]
        sources = sources or [f"{folder}/{_ANY_FILE}" for folder in folders]
        claims = (
            [component.claim for component in near if component.name == service.name.lower()]
            or [claim for folder in folders for claim in self._by_catalog(folder)]
            or [claim for file in sources for claim in self.of_file(file)]
            or self.of_file(service.place.file)
        )
        return claims, "inferred"

    def _by_rules(self, file: str) -> list[Claim] | None:
        top = next((folder for folder in folders_above(file) if folder in self._rules), None)
        if top is None:
            return None
        prefix, rules = self._rules[top]
        return rules.claims(posixpath.join(prefix, file[len(top) + 1 :]))

    def _by_catalog(self, folder: str) -> list[Claim]:
        """Components that share a folder and differ in their owners say nothing of its files."""
        claims = [component.claim for component in self._by_folder.get(folder, ())]
        return claims[:1] if len({claim.team for claim in claims}) == 1 else []

    def _read_codeowners(self, tree: Tree) -> None:
        submodules = [
            posixpath.join(posixpath.dirname(file), path.strip('"'))
            for file in tree.named(".gitmodules")
            for path in _SUBMODULE.findall(tree.text(file))
        ]
        used = set()
        for top in (*tree.roots, *submodules):
            keys = {path: key for path in CODEOWNERS_PATHS if (key := f"{top}/{path}") in tree}
            prefix, texts = tree.enclosing.get(top, ("", {}))
            if texts:
                up = "../" * len(prefix.split("/"))
                keys = {path: f"{top}/{up}{path}" for path in texts}
            else:
                prefix, texts = "", {path: tree.text(key) for path, key in keys.items()}
            used.add(self._add_rules(tree, top, prefix, keys, texts))
        message = f"A repository has one CODEOWNERS file that counts, one of {', '.join(CODEOWNERS_PATHS)}."
        self.problems += (
            Problem(Place(file), "unused CODEOWNERS", message)
            for file in tree.named("codeowners")
            if file not in used and not _NOT_OURS.search(file)
        )

    def _add_rules(
        self, tree: Tree, top: str, prefix: str, keys: Mapping[str, str], texts: Mapping[str, str]
    ) -> str | None:
        """Gives the key of the file that counts."""
        chosen = choose(texts, lambda: tree.checkout(split_key(top)[0]).remotes)
        if chosen is None:
            return None
        path, host = chosen
        self._rules[top] = prefix, CodeOwners(keys[path], texts[path], host, self.problems)
        return keys[path]

    def _basis_in(self, tree: Tree) -> object:
        return tree.enclosing, [(file, tree.digests[file]) for file in tree.named(*self._names)]
