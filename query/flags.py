"""Flags and switches: their state in each environment, and the code that they gate."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import msgspec

from cypher.store import Store
from graph_model.gates import Gate, parse_branch, share_in_words
from graph_model.unseen import ANY
from graph_model.unseen_terms import FLAGS, OTHERS
from query import completeness, environments, walk
from query.completeness import Answer
from query.flag_state import FlagState
from query.names import Found
from query.show import Section, Value
from query.values import NOT_IN_FILES


class State(msgspec.Struct):
    environment: str
    state: str
    repo: str | None = None
    path: str | None = None
    line: int | None = None


class Check(msgspec.Struct):
    id: str
    name: str
    repo: str | None
    path: str | None
    line: int | None
    via: str
    confidence: str


class Gated(msgspec.Struct):
    id: str
    name: str
    condition: str
    only: bool  # Nothing else leads to it.
    runs: dict[str, str]  # In each environment.
    repo: str | None
    path: str | None
    line: int | None


class Flag(msgspec.Struct):
    id: str
    name: str
    kind: str  # "flag", or "variable" for one that code uses as a switch.
    states: list[State]
    checks: list[Check]
    gated: list[Gated]


class Flags(Answer):
    flags: list[Flag]
    total: int


def flags(store: Store, environment: str | None, limit: int) -> Flags:
    ids = [row["id"] for row in store.rows("flags/all")]
    chosen = environments.chosen(store, environment)
    described = describe(store, ids[: limit or None], chosen)
    asked = completeness.with_others(chosen, environment)
    unseen = completeness.of_environments(store, asked, FLAGS)
    if switches := [flag.name for flag in described if flag.kind == "variable"]:
        unseen += completeness.of_environments(store, chosen, *switches)
    # A flag is listed if any environment defines it, or any file checks it.
    unseen += [
        *completeness.of_services(store, [ANY], [OTHERS], FLAGS),
        *completeness.of_kinds(store, "file"),
    ]
    return Flags(described, len(ids), unseen=unseen)


def describe(store: Store, ids: list[str], chosen: list[str]) -> list[Flag]:
    around: dict[str, list[walk.Step]] = {id: [] for id in ids}
    for step in walk.steps(
        store, ids, ("DEFINES_FLAG", "SETS", "CHECKS_FLAG", "READS_ENV", "USES_ENV", "GATED_BY")
    ):
        around[step.origin].append(step)
    settings = walk.properties(
        store, (s.node.id for steps in around.values() for s in steps if s.type == "SETS"), "value", "service"
    )
    settings |= walk.properties(store, ids, "settings")
    found = walk.nodes(store, ids)
    hides_flags = cache(partial(completeness.hides_flags, store))

    def is_hidden(node: walk.Node, environment: str) -> bool:
        if node.label == "Flag":
            return hides_flags(environment)
        return completeness.hides_variable(store, environment, node.name)

    return [
        _Describer(found[id], around[id], settings, chosen, cache(partial(is_hidden, found[id]))).flag()
        for id in ids
        if id in found
    ]


class _Describer:
    def __init__(
        self,
        node: walk.Node,
        steps: list[walk.Step],
        settings: dict[str, dict[str, str]],
        chosen: list[str],
        is_hidden: Callable[[str], bool],
    ) -> None:
        self._is_hidden = is_hidden  # Whether an environment may set it in something that was not read.
        self._node, self._steps, self._settings, self._chosen = node, steps, settings, chosen
        self._states = {
            s.node.name: FlagState.from_edge(s.properties) for s in steps if s.type == "DEFINES_FLAG"
        }
        self._reads = [
            s
            for s in steps
            if s.type in ("CHECKS_FLAG", "READS_ENV", "USES_ENV") and s.node.role != "generated"
        ]

    def flag(self) -> Flag:
        checks = [
            Check(
                s.node.id,
                s.node.title,
                s.node.repo,
                s.node.path,
                s.line,
                s.properties.get("via", ""),
                s.confidence,
            )
            for s in self._reads
        ]
        kind = "flag" if self._node.label == "Flag" else "variable"
        return Flag(
            self._node.id, self._node.name, kind, list(map(self._state, self._chosen)), checks, self._gated()
        )

    def _set_in(self, environment: str) -> list[walk.Node]:
        return [
            step.node for step in self._steps if step.type == "SETS" and step.node.environment == environment
        ]

    def _values(self, environment: str) -> set[str | None]:
        """Of a variable. Where it is not set, its defaults."""
        given = {self._settings[setting.id].get("value") for setting in self._set_in(environment)}
        defaults = (read.properties.get("default") for read in self._reads if read.type == "READS_ENV")
        if not given and self._is_hidden(environment):
            return {None}
        return given or {"" if default is None else default or None for default in defaults}

    def _state(self, environment: str) -> State:
        if state := self._states.get(environment):
            return State(environment, state.summary(), state.repo, state.path, state.line)
        if in_code := self._settings.get(self._node.id, {}).get("settings"):
            return State(environment, " or ".join(in_code))
        if not (settings := self._set_in(environment)):
            absence = "not defined" if self._node.label == "Flag" else "not set"
            return State(environment, NOT_IN_FILES if self._is_hidden(environment) else absence)
        values = sorted(value or "unknown" for value in self._values(environment))
        return State(environment, " or ".join(values), settings[0].repo, settings[0].path, settings[0].line)

    def _runs(self, gate: Gate) -> dict[str, str]:
        found = {}
        for name in self._chosen:
            if gate.kind == "flag":
                found[name] = self._states[name].runs(gate) if name in self._states else share_in_words(None)
            else:
                shares = {
                    None if value is None else gate.share_by_value(value) for value in self._values(name)
                }
                found[name] = share_in_words(shares.pop() if len(shares) == 1 else None)
        return found

    def _gated(self) -> list[Gated]:
        """The functions that a branch calls, or else its own lines."""
        calls = [step for step in self._steps if step.type == "GATED_BY"]
        found = []
        for step in calls:
            gate, given = Gate.parse(step.properties["gate"]), step.properties
            found.append(
                Gated(
                    step.node.id,
                    step.node.title,
                    gate.condition,
                    given["only"],
                    self._runs(gate),
                    given["repo"],
                    given["path"],
                    step.line,
                )
            )
        covered = {(step.properties["caller"], step.properties["gate"]) for step in calls}
        for step in self._reads:
            for first, last, gate in map(parse_branch, step.properties.get("branches", ())):
                if (step.node.id, str(gate)) not in covered:
                    name = (
                        f"{f'lines {first}-{last}' if last > first else f'line {first}'} of {step.node.title}"
                    )
                    found.append(
                        Gated(
                            step.node.id,
                            name,
                            gate.condition,
                            True,
                            self._runs(gate),
                            step.node.repo,
                            step.node.path,
                            first,
                        )
                    )
        return sorted(found, key=lambda gated: (gated.path or "", gated.line or 0, gated.name))


def by_text(texts: dict[str, str]) -> dict[str, str]:
    """From each environment's text to each text's environments."""
    groups: dict[str, list[str]] = {}
    for environment, text in texts.items():
        groups.setdefault(text, []).append(environment)
    return {
        text: "all" if len(names) == len(texts) > 1 else ", ".join(names) for text, names in groups.items()
    }


def runs_in_words(runs: dict[str, str]) -> str:
    return "; ".join(
        f"{text} {'anywhere' if text == 'never' else 'everywhere'}"
        if where == "all"
        else f"{text} in {where}"
        for text, where in by_text(runs).items()
    )


def flag_sections(store: Store, nodes: Sequence[Found], environment: str | None) -> list[Section]:
    (flag,) = describe(store, [nodes[0].id], environments.chosen(store, environment))
    places = {state.state: state for state in reversed(flag.states)}
    states: list[dict[str, Value]] = [
        {
            "environment": where,
            "state": text,
            "repo": places[text].repo,
            "path": places[text].path,
            "line": places[text].line,
        }
        for text, where in by_text({state.environment: state.state for state in flag.states}).items()
    ]
    gated: list[dict[str, Value]] = [
        {
            "code": one.name,
            "when": one.condition,
            "runs": runs_in_words(one.runs),
            "repo": one.repo,
            "path": one.path,
            "line": one.line,
            "note": "" if one.only else "also reached without it",
        }
        for one in flag.gated
    ]
    return [
        Section("State in each environment", states, ("DEFINES_FLAG",)),
        Section("Gates", gated, ("GATED_BY",)),
    ]
