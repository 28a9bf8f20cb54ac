"""Of the addresses in what several services share, the ones that each service's own code gets to."""

import re
from collections import defaultdict
from functools import cache

from graph_model.place import Place
from graph_model.usage import AddressLiteral
from ingest.link.deployment.code import Code
from ingest.link.deployment.frameworks import (
    BROKER_SETTING,
    STORE_SETTING,
    celery_command,
    keeps_schedule_in_database,
)
from ingest.link.deployment.handlers import Handlers
from ingest.link.deployment.model import Deployed, Lead, handout
from ingest.link.deployment.names import relax
from ingest.link.deployment.products import PRODUCTS, library_of
from ingest.link.deployment.vendors import READ_BY_LIBRARIES

# The last part of `orders.addr` is the same for every address in the file.
_GENERIC_PART = re.compile(r"(BASE)?(ADDR(ESS)?|HOST(NAME)?|UR[LI]|ENDPOINT|DSN|SERVER|BROKER)(E?S)?|\d+")
_FRAMEWORK_KEY = re.compile(
    r"(spring|management|eureka|security|quarkus|micronaut|zuul|turbine|serilog|logging)[.:]", re.I
)
_ABOUT_SETTINGS = re.compile(r"(?i)conf|cfg|setting|env|option|const|flags|propert")

_Holders = dict[Deployed, list[Lead]]  # The services that are given one key, with their leads from it.


class Sharing:
    def __init__(self, code: Code, literals: dict[str, list[AddressLiteral]]) -> None:
        self._code = code
        self._literals = literals
        self._handlers = Handlers(code)
        self._lines: dict[tuple[str, tuple[str, ...]], list[Place]] = {}
        self._texts: dict[str, tuple[str, list[str]]] = {}
        self._naming = cache(self._places_naming)

    def narrow(self, services: list[Deployed]) -> None:
        """Leads that are another service's stop counting."""
        readable = [deployed for deployed in services if any(map(self._code.is_source, deployed.files))]
        sources: dict[object, dict[str, _Holders]] = defaultdict(lambda: defaultdict(dict))
        for deployed in readable:
            for lead in deployed.leads:
                if lead.counts and (lead.match.targets or lead.match.outside or lead.match.undeclared):
                    sources[_source_of(lead, deployed)][lead.via].setdefault(deployed, []).append(lead)
        sources.pop(None, None)
        for keys in sources.values():
            self._narrow({key: holders for key, holders in keys.items() if self._differ(holders)})
        for deployed in filter(celery_command, readable):
            self._keep_broker(deployed)

    def _differ(self, holders: _Holders) -> bool:
        first, *others = holders
        return any(
            other.entries != first.entries
            or other.files.keys() != first.files.keys()
            or (other.arguments != first.arguments and self._handlers.choose_apart(first, other))
            for other in others
        )

    def _keep_broker(self, deployed: Deployed) -> None:
        """Beat and Flower load all of the application's settings, and run none of its tasks."""
        leads = [lead for lead in deployed.leads if lead.counts and lead.address]
        brokers = [lead for lead in leads if self._sets(BROKER_SETTING, deployed, lead)]
        has_database = celery_command(deployed) == "beat" and keeps_schedule_in_database(deployed, self._code)
        for lead in leads if brokers else ():
            kinds = {target.service.kind for target in deployed.site.at(list(lead.match.targets))}
            is_store = self._sets(STORE_SETTING, deployed, lead) and "cache" not in kinds
            lead.counts = (
                lead in brokers or "broker" in kinds or (has_database and is_store) or lead.is_telemetry
            )

    def _sets(self, setting: re.Pattern[str], deployed: Deployed, lead: Lead) -> bool:
        """Whether its value goes into a framework's setting."""
        places = {read.place for read in deployed.reads if read.name == lead.via}
        places.update(step.place for step in lead.steps if step.step in ("literal", "default"))
        files = (place for place in places if place.file.endswith(".py"))
        words = (word for place in files for piece in self._handlers.made_from(place) for word in piece.words)
        return any(map(setting.fullmatch, (lead.via, *words)))

    def _narrow(self, keys: dict[str, _Holders]) -> None:
        users = {key: self._users(key, holders) for key, holders in keys.items()}
        # Where code takes its keys by name, one that none names is left over.
        is_read_by_name = any(
            users[key] and users[key] != keys[key].keys() for key in keys if not is_framework_key(key)
        )
        for key, holders in keys.items():
            for deployed, leads in holders.items() if users[key] or is_read_by_name else ():
                for lead in leads:
                    lead.counts = deployed in users[key] or any(
                        self._sets(setting, deployed, lead) for setting in (BROKER_SETTING, STORE_SETTING)
                    )

    def _users(self, key: str, holders: _Holders) -> set[Deployed]:
        step = next(iter(holders.values()))[0].steps[0]
        if step.step == "literal":
            return {
                one
                for one, leads in holders.items()
                if any(self._runs(one, lead.steps[0].place) for lead in leads)
            }
        if product := next((one for one in PRODUCTS.values() if one.owns_key(key)), None):
            names = f"{product.clients} {product.readers} {product.marks}"
            return {one for one in holders if library_of(one, names) or not one.libraries}
        if is_framework_key(key) or (step.step == "set" and READ_BY_LIBRARIES.fullmatch(key)):
            return set(holders)
        is_variable = step.step != "config"
        for parts in _spellings(key):
            written = {one: self._mentions(one, parts, leads[0]) for one, leads in holders.items()}
            mentions = {
                one: {place for place in places if self._runs(one, place)}
                for one, places in written.items()
                if places
            }
            if any(mentions.values()):
                # A template or a library may read a variable, which was settled when its lead was made.
                return _beyond_declaration(mentions) | (
                    holders.keys() - mentions.keys() if is_variable else set()
                )
        return set(holders) if is_variable else set()

    def _mentions(self, deployed: Deployed, parts: tuple[str, ...], lead: Lead) -> set[Place]:
        places = {step.place for step in lead.steps if step.step == "read"}
        sources = frozenset(filter(self._code.is_source, deployed.files))
        places |= self._naming(sources, parts)
        # Code uses `settings.SEARCH_URL`, which the settings module made from `SEARCH_HOST`.
        reads = (
            read.place for read in deployed.reads if read.name == lead.via and read.place.file in sources
        )
        names = {piece.name for place in reads for piece in self._handlers.made_from(place)[1:]}
        for name in filter(str.isupper, names):
            places.update(place for file in sources for place in self._lines_with(file, (relax(name),)))
        return places

    def _places_naming(self, sources: frozenset[str], parts: tuple[str, ...]) -> set[Place]:
        keys = (one for file in sources for one in self._literals.get(file, ()) if one.kind == "key")
        telling = set(parts) - _generic(parts)
        return {
            *(one.place for one in keys if telling <= _tokens(one.text)),
            *(place for file in sources for place in self._lines_with(file, parts)),
        }

    def _lines_with(self, file: str, parts: tuple[str, ...]) -> list[Place]:
        if file not in self._texts:
            text = self._code.tree.text(file)
            self._texts[file] = text.replace("_", "").replace("-", "").upper(), text.split("\n")
        if (file, parts) not in self._lines:
            relaxed, lines = self._texts[file]
            numbered = enumerate(relaxed.split("\n"), 1) if parts[0] in relaxed else ()
            self._lines[file, parts] = [
                Place(file, number)
                for number, line in numbered
                if parts[0] in line and not line.lstrip().startswith(("//", "#", "*"))
                if _tokens(lines[number - 1]).issuperset(parts)
            ]
        return self._lines[file, parts]

    def _runs(self, deployed: Deployed, place: Place) -> bool:
        unreached = self._handlers.unreached_lines(deployed).get(place.file, ())
        return not any(place.line in span for span in unreached)


def _source_of(lead: Lead, deployed: Deployed) -> object:
    """What leads have in common that come from one file, or from one line of a deployment."""
    step = lead.steps[0]
    if step.step == "set" and lead.setting:
        return handout(lead.setting)
    if step.step in ("default", "literal"):
        return step.place
    if step.step != "config":
        return None
    # A chart renders the same text into a ConfigMap for each service.
    texts = [mount.text for mount in deployed.service.mounts if mount.place.file == step.place.file]
    return tuple(texts) if any(texts) else step.place.file


def is_framework_key(key: str) -> bool:
    return _FRAMEWORK_KEY.match(key) is not None


def _spellings(key: str) -> list[tuple[str, ...]]:
    """The parts that a line must have to name a key, from all of them to the most telling."""
    parts = [relax(part) for part in re.split(r"[.:\[\]]+|__", key) if relax(part) and not part.isdigit()]
    telling = [part for part in parts if not _GENERIC_PART.fullmatch(part)]
    return list(dict.fromkeys(filter(None, (tuple(parts), tuple(telling[-2:]), tuple(telling[-1:])))))


def _generic(parts: tuple[str, ...]) -> set[str]:
    generic = set(filter(_GENERIC_PART.fullmatch, parts))
    return generic if generic != set(parts) else set()


def _tokens(line: str) -> set[str]:
    """In a text, `user-db` is one name. In code it is also a subtraction, which does no harm."""
    return {relax(token) for token in re.findall(r"[\w-]+", line.replace("->", " "))}


def _beyond_declaration(mentions: dict[Deployed, set[Place]]) -> set[Deployed]:
    """A module that all load declares every key. Those who then use one name it again."""
    common = set.intersection(*mentions.values())
    users = {deployed for deployed, places in mentions.items() if places - common}
    files = {place.file for place in common}
    is_declaration = len(files) < 2 and all(_ABOUT_SETTINGS.search(file.partition("/")[2]) for file in files)
    return users if users and is_declaration else set(mentions)
