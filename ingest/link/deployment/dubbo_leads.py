"""Dubbo, where a consumer names an interface and the registry finds whoever exports it."""

import re
from collections.abc import Iterator

from graph_model.place import Place
from ingest.link.deployment.code import Code
from ingest.link.deployment.hosts import Match
from ingest.link.deployment.model import Deployed, Lead, Step
from ingest.link.deployment.products import library_of

_ANNOTATIONS = r"(?:\s*\((?:[^()]|\([^()]*\))*\))?(?:\s*@[\w.]+(?:\([^()]*\))?)*\s*"
_MODIFIERS = r"(?:(?:private|protected|public|final|open|lateinit)\s+)*"
_REFERENCE = re.compile(
    rf"(?m)^[ \t]*@(?:Dubbo)?Reference\b{_ANNOTATIONS}{_MODIFIERS}(?:va[lr]\s+\w+\s*:\s*)?([A-Z]\w+)"
)
_EXPORT = re.compile(
    rf"(?m)^[ \t]*@(DubboService|Service)\b{_ANNOTATIONS}{_MODIFIERS}class\s"
    r"[^{]*?(?:implements|:)\s*([A-Z]\w+)"
)
_DUBBOS_SERVICE = re.compile(r"dubbo\.config\.annotation\.Service\b")  # Spring has one of that name too.
_ELEMENT = re.compile(r"""<!--.*?-->|<dubbo:(service|reference)\s[^>]*?\binterface=["']([\w.]+)""", re.DOTALL)


def add_dubbo_leads(services: list[Deployed], code: Code) -> None:
    uses = [
        (deployed, *use)
        for deployed in services
        if library_of(deployed, "*dubbo*")
        for file in deployed.files
        if file.endswith((".java", ".kt", ".xml")) and code.role(file) != "test"
        for use in _uses(file, code.tree.text(file))
    ]
    providers: dict[str, set[str]] = {}
    for deployed, role, interface, _ in uses:
        if role == "service":
            providers.setdefault(interface, set()).add(deployed.service.address)
    for deployed, role, interface, place in uses:
        if role == "reference" and (targets := sorted(providers.get(interface, ()))):
            match = Match(tuple(targets), "inferred" if len(targets) == 1 else "ambiguous")
            deployed.leads.append(Lead(None, match, "code", [Step("literal", "Dubbo", place, interface)]))


def _uses(file: str, text: str) -> Iterator[tuple[str, str, Place]]:
    """Each as `service` or `reference`, with the interface's whole name."""
    if "dubbo" not in text:
        return
    if file.endswith(".xml"):
        uses = [(one[1], one[2], one.start()) for one in _ELEMENT.finditer(text) if one[1]]
    else:
        uses = [("reference", _qualified(one[1], text), one.start()) for one in _REFERENCE.finditer(text)]
        uses += [
            ("service", _qualified(one[2], text), one.start())
            for one in _EXPORT.finditer(text)
            if one[1] == "DubboService" or _DUBBOS_SERVICE.search(text)
        ]
    for role, interface, start in uses:
        yield role, interface, Place(file, text.count("\n", 0, start) + 1)


def _qualified(name: str, text: str) -> str:
    package = re.search(rf"(?m)^import\s+([\w.]+)\.{name}\b", text) or re.search(
        r"\bpackage\s+([\w.]+)", text
    )
    return f"{package[1]}.{name}" if package else name
