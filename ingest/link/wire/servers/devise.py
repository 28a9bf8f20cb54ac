"""The routes that `devise_for` adds to a Rails application."""

from collections.abc import Iterator, Mapping

from graph_model import expressions as ex
from ingest.link.wire.servers.reading import Reader
from ingest.link.wire.servers.resources import singular
from ingest.resolve.terms import Term
from ingest.resolve.units import Site
from ingest.resolve.values import Class

# The module that a model turns on, the controller, its action, the method and the path.
_ROUTES = (
    ("database_authenticatable", "sessions", "new", "GET", "sign_in"),
    ("database_authenticatable", "sessions", "create", "POST", "sign_in"),
    ("database_authenticatable", "sessions", "destroy", "DELETE", "sign_out"),
    ("recoverable", "passwords", "new", "GET", "password/new"),
    ("recoverable", "passwords", "edit", "GET", "password/edit"),
    ("recoverable", "passwords", "create", "POST", "password"),
    ("recoverable", "passwords", "update", "PUT", "password"),
    ("registerable", "registrations", "new", "GET", "sign_up"),
    ("registerable", "registrations", "edit", "GET", "edit"),
    ("registerable", "registrations", "create", "POST", ""),
    ("registerable", "registrations", "update", "PUT", ""),
    ("registerable", "registrations", "destroy", "DELETE", ""),
    ("confirmable", "confirmations", "new", "GET", "confirmation/new"),
    ("confirmable", "confirmations", "show", "GET", "confirmation"),
    ("confirmable", "confirmations", "create", "POST", "confirmation"),
)


def devise_routes(
    reader: Reader, site: Site, resources: list[str], options: Mapping[str, list[str]]
) -> Iterator[tuple[str, str, str, str]]:
    """Each as its method, path, controller and action."""

    def renamed(option: str, name: str, default: str) -> str:
        table = reader.option(site, option)
        entry = table and reader.entry(Term(table, site.at), name)
        return reader.paths(entry)[0] if entry else default

    for resource in resources:
        model = (*options.get("class_name", ()), singular(resource).title().replace("_", ""))[0]
        modules, start = _modules(reader, site, model), (*options.get("path", ()), resource)[0]
        for module, controller, action, method, path in _ROUTES:
            is_skipped = {controller, "all"} & {*options.get("skip", ())}
            if module in modules and controller in options.get("only", [controller]) and not is_skipped:
                words = (renamed("pathnames", word, word) for word in path.split("/"))
                target = renamed("controllers", controller, f"devise/{controller}")
                yield method, "/".join((start, *words)), target, action


def _modules(reader: Reader, site: Site, model: str) -> set[str]:
    values = reader.values(ex.dotted(*model.split("::")), site.at)
    calls = (call for value in values if isinstance(value, Class) for call in value.body.unit.facts.calls)
    given = (one for call in calls if ex.last_name(call.callee) == "devise" for one in call.arguments)
    return {one.value for one in given if isinstance(one, ex.Text)}
