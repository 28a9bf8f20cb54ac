"""Rust's rules of resolution."""

from collections.abc import Iterable

from graph_model import expressions as ex
from ingest.resolve.annotations import annotations
from ingest.resolve.flow import Flow
from ingest.resolve.overloads import parameter_types
from ingest.resolve.resolver import Resolver
from ingest.resolve.semantics import EnvBinding, Semantics
from ingest.resolve.units import At, Site, Unit
from ingest.resolve.values import Class, External, Function, Instance, Meaning, Value, Values, union

_POINTERS = frozenset(
    {"Box", "Arc", "Rc", "Pin", "Cow", "Ref", "RefMut", "MutexGuard", "Data", "LazyLock", "Lazy"}
)
_CELLS = frozenset({"Mutex", "RwLock", "RefCell"})
_CONSTRUCTORS = ("new", "with_capacity", "default", "from")
_DERIVED = ("clone", "to_owned", "as_ref", "as_mut", "default")


class RustSemantics(Semantics):
    separate_methods = True
    explicit_receiver = True
    literal_types = {"text": "str", "integer": "i32", "number": "f64", "boolean": "bool", "list": "Vec"}
    transparent_types = _POINTERS
    container_methods = {
        **dict.fromkeys(
            [
                "unwrap",
                "expect",
                "unwrap_or",
                "unwrap_or_else",
                "unwrap_or_default",
                "borrow",
                "borrow_mut",
                "remove",
            ],
            "element",
        ),
        **dict.fromkeys(
            [
                "iter",
                "iter_mut",
                "into_iter",
                "filter",
                "rev",
                "skip",
                "take",
                "cloned",
                "collect",
                "get",
                "get_mut",
                "first",
                "last",
                "next",
                "pop",
                "find",
                "clone",
                "as_ref",
                "as_mut",
                "as_deref",
                "ok",
                "ok_or",
                "ok_or_else",
                "map_err",
                "context",
                "with_context",
                "lock",
                "read",
                "write",
            ],
            "same",
        ),
        "map": "mapped",
        "keys": "keys",
        "values": "values",
        "values_mut": "values",
    }
    element_callbacks = frozenset(
        [
            "map",
            "for_each",
            "filter",
            "filter_map",
            "flat_map",
            "find",
            "any",
            "all",
            "and_then",
            "is_some_and",
        ]
    )

    def env_bindings(self, flow: Flow, unit: Unit) -> Iterable[EnvBinding]:
        """The arguments of clap."""
        for slot in (slots[0] for table in unit.tables.values() for slots in table.values()):
            for mark in annotations(flow, slot):
                bare = slot.binding.name.upper() if ex.Name("env") in mark.site.call.arguments else None
                if mark.name in ("arg", "clap", "structopt") and (
                    name := mark.text("env", positional=False) or bare
                ):
                    default = mark.text("default_value", "default_value_t", positional=False)
                    yield EnvBinding(
                        name, slot.binding.scope, slot.binding.line, slot.binding.name, slot, default
                    )

    def special_member(self, resolver: Resolver, value: Value, name: str, unit: Unit) -> list[Meaning] | None:
        if (
            isinstance(value, Instance | Class)
            and name in _DERIVED
            and not resolver.own_slots(value.body, name)
        ):
            return [
                External(
                    "Derived().unwrap", ((value if isinstance(value, Instance) else Instance(value.body),),)
                )
            ]
        return None

    def special_result(self, resolver: Resolver, site: Site, callee: Value) -> Values | None:
        if not isinstance(callee, External):
            return None
        *_, type, name = ["", *callee.path.split(".")]
        if name in _CONSTRUCTORS and type[:1].isupper() and type not in _POINTERS | _CELLS:
            return (External(callee.path.removesuffix(f".{name}") + "()"),)
        if len(site.call.arguments) != 1:
            return None
        if type in _POINTERS and name == "clone":
            return resolver.evaluate(site.call.arguments[0], site.at)
        if name in ("Some", "Ok") or (name == "new" and type in _POINTERS | _CELLS):
            return (External(f"{type or 'Option'}()", (resolver.evaluate(site.call.arguments[0], site.at),)),)
        return None

    def special_operation(self, resolver: Resolver, operation: ex.Operation, at: At) -> Values:
        if operation.operator not in ("?", "payload"):
            return ()
        values, last = resolver.evaluate(operation.operands[0], at), operation.operands[-1]
        if operation.operator == "?":
            return union(
                value.arguments[-1] for value in values if isinstance(value, External) and value.arguments
            )
        index = int(last.value) if isinstance(last, ex.Scalar) else 0
        return union(
            parameter_types(resolver, value, index) for value in values if isinstance(value, Function)
        )
