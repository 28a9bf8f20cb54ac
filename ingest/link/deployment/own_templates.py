"""Of the services that are handed one variable and read it in no code, those whose own template takes it."""

import posixpath
import re
from collections import defaultdict
from functools import cache

from graph_model.place import Place
from ingest.link.deployment import backing
from ingest.link.deployment.code import Code
from ingest.link.deployment.entries import command_of, split_words
from ingest.link.deployment.model import Deployed, Lead, Step, handout
from ingest.link.deployment.vendors import READ_BY_LIBRARIES

_TEMPLATE = re.compile(r"\.(json|ya?ml|toml|ini|conf|cfg|properties|xml|tm?pl|template|j2)$", re.IGNORECASE)
_MARKED = re.compile(r"%%\w+%%|\b__\w+__\b|@\w+@|\{\{\s*\w+\s*\}\}")
_SED_PATTERN = re.compile(r"\bsed\b.*?\bs([/|#~,@!])([\w%@<>{}-]{3,})\1")
_GENERIC_FOLDERS = {"config", "configs", "conf", "etc", "templates"}
_STORES = ("database", "cache", "broker")

_Holders = dict[Deployed, list[Lead]]


class OwnTemplates:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._text = cache(code.tree.text)
        self._named_files: dict[Deployed, list[tuple[str, str]]] = {}

    def narrow(self, services: list[Deployed]) -> None:
        """A start script that fills in the files of all programs does not show which of them needs what."""
        handouts: dict[object, _Holders] = defaultdict(lambda: defaultdict(list))
        for deployed in services:
            for lead in deployed.leads if deployed.sources else ():
                if lead.counts and lead.setting and lead.steps[0].step == "set":
                    handouts[handout(lead.setting)][deployed].append(lead)
        for holders in handouts.values():
            if len({(*one.entries, *sorted(_selectors(one))) for one in holders}) > 1:
                self._narrow(holders)

    def _narrow(self, holders: _Holders) -> None:
        name = next(iter(holders.values()))[0].via
        if READ_BY_LIBRARIES.fullmatch(name):
            return
        common = set.intersection(*map(_selectors, holders))
        markers = {one: texts for one in holders if (texts := self._markers(one, name, holders))}
        templates = {one: self._templates(one, (_selectors(one) | {one.name}) - common) for one in markers}
        uses = {one: self._line_with(markers[one], templates[one]) for one in markers}
        for deployed in markers:
            is_filled_in = any(read.name == name for read in deployed.reads)
            is_told_apart = templates[deployed] and (any(uses.values()) or self._has_markers(templates))
            for lead in holders[deployed]:
                if place := uses[deployed]:
                    lead.steps = [*lead.steps, Step("config", name, place)]
                elif is_told_apart and (is_filled_in or any(uses.values())):
                    lead.counts = False
                elif is_filled_in and not _is_store(deployed, lead):
                    lead.match = lead.match._replace(confidence="ambiguous")

    def _markers(self, deployed: Deployed, name: str, holders: _Holders) -> set[str]:
        """What stands for the variable in a template. Empty if the service has a use of its own for it."""
        setting = holders[deployed][0].setting
        markers = {name}
        for read in deployed.readers(setting) if setting else ():
            file = read.place.file
            is_common = any(other is not deployed and read in other.reads for other in holders)
            if read.via != "shell" or not is_common or file not in self._code.tree:
                return set()
            line = "".join(self._code.tree.text(file).split("\n")[read.place.line - 1 : read.place.line])
            replaced = {*_MARKED.findall(line), *(pattern for _, pattern in _SED_PATTERN.findall(line))}
            if not replaced:
                return set()
            markers |= replaced
        sources = filter(self._code.is_source, deployed.files)
        return set() if any(name in self._text(file) for file in sources) else markers

    def _templates(self, deployed: Deployed, selectors: set[str]) -> list[str]:
        """Its files that are named for what it starts, or lie in a folder that is."""
        if deployed not in self._named_files:
            files = {*deployed.files, *(file for source in deployed.sources for file in source.copied)}
            self._named_files[deployed] = [
                (name, file)
                for file in sorted(filter(_TEMPLATE.search, files))
                if file != deployed.service.place.file and self._code.role(file) != "test"
                for name in _names_of(file)
            ]
        return list(dict.fromkeys(file for name, file in self._named_files[deployed] if name in selectors))

    def _has_markers(self, templates: dict[Deployed, list[str]]) -> bool:
        return any(_MARKED.search(self._code.tree.text(f)) for files in templates.values() for f in files)

    def _line_with(self, markers: set[str], files: list[str]) -> Place | None:
        pattern = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, markers))})(?!\w)")
        for file in files:
            for number, line in enumerate(self._code.tree.text(file).split("\n"), 1):
                if pattern.search(line) and not line.lstrip().startswith(("#", ";", "//")):
                    return Place(file, number)
        return None


def _selectors(deployed: Deployed) -> set[str]:
    """The words of its command and its build arguments, which choose one program among several."""
    given = [w for s in deployed.sources for w in (*command_of(s), *s.container.build_args.values())]
    return {posixpath.basename(word).partition(".")[0] for word in split_words(given)} - {""}


def _names_of(file: str) -> set[str]:
    *folders, base = file.split("/")[1:]
    telling = [folder for folder in folders if folder not in _GENERIC_FOLDERS]
    return {base.partition(".")[0], *telling[-1:]}


def _is_store(deployed: Deployed, lead: Lead) -> bool:
    targets = deployed.site.at(list(lead.match.targets))
    return bool(backing.by_name(lead.via)) or any(target.service.kind in _STORES for target in targets)
