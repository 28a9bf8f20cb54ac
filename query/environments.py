"""The environments of a workspace."""

import difflib
import re

import msgspec

from cypher.store import Store
from graph_model.errors import UnknownNameError
from graph_model.unseen_terms import FLAGS, NEEDS, OTHERS, SETTINGS
from query import completeness
from query.completeness import Answer

NONE_FOUND = (
    "No environment was found. kg reads Kubernetes, Helm, Kustomize, Argo CD, Flux, Helmfile, Terraform, "
    "Terragrunt, CloudFormation, Serverless, Compose, Aspire, Fly.io, Cloud Foundry and Procfiles, and "
    "else looks for projects that start a server. Ingest the folder that holds those files too, or name "
    "them under [environments] in kg.toml."
)
_UNTOLD = 2  # The stage of a name that has none of these words.
_STAGES = [
    (
        3,
        re.compile(
            r"\b(dev|development|local|tests?|testing|e2e|ci|sandbox|demo|examples?|preview|non-?prod)\b"
        ),
    ),
    (1, re.compile(r"\b(pre-?prod(uction)?|staging|stage|stg|uat)\b")),
    (0, re.compile(r"\b(prod|production|prd|live)\d*\b")),
]


class Environment(msgspec.Struct):
    name: str
    formats: list[str]
    inputs: list[str]
    services: int
    with_source: int  # Services that are joined to their source.
    dependencies: int  # Without telemetry.
    resources: int
    flags: int
    input_repos: list[str] = []  # The repository of each input.
    complete: bool = True
    partly_read: bool = False  # It may have services that kg does not list.


class Environments(Answer):
    environments: list[Environment]


def listing(store: Store) -> Environments:
    known, aspects = environments(store), (NEEDS, SETTINGS, FLAGS)
    for environment in known:
        environment.partly_read = completeness.hides_services(store, environment.name)
        environment.complete = not completeness.of_environments(store, [environment.name], *aspects)
    names = [*(environment.name for environment in known), OTHERS]
    return Environments(known, unseen=completeness.of_environments(store, names, *aspects))


def environments(store: Store) -> list[Environment]:
    """Production first, then the plainest names."""
    found = [msgspec.convert(row, Environment) for row in store.rows("envs/all")]
    return sorted(found, key=lambda environment: rank(environment.name))


def rank(name: str) -> tuple[bool, int, str]:
    parts = re.split(r"[\W_]+", name.lower())
    is_production = {"prod", "production", "prd", "live"} & {*parts} and not {"pre", "non"} & {*parts}
    return not is_production, len(parts), name


def most_like_production(store: Store) -> list[Environment]:
    """Production and its rehearsals. Other names say little, so those that run known source follow."""

    def likeness(environment: Environment) -> tuple[object, ...]:
        name = environment.name.lower().replace("_", "-")
        stage = next((stage for stage, words in _STAGES if words.search(name)), _UNTOLD)
        return min(stage, _UNTOLD), not environment.with_source, stage, -environment.with_source

    return sorted(environments(store), key=likeness)


def chosen(store: Store, name: str | None) -> list[str]:
    """The environment with this name, or all of them."""
    known = [environment.name for environment in environments(store)]
    if name is None:
        return known
    if name in known:
        return [name]
    raise unknown(name, known, completeness.doubt(completeness.of_environments(store, [OTHERS], NEEDS)))


def unknown(name: str, known: list[str], doubt: str = "") -> UnknownNameError:
    advice = f"The environments are: {', '.join(known)}." if known else NONE_FOUND
    return UnknownNameError(
        f"No environment is named {name!r}. {advice}{doubt}", difflib.get_close_matches(name, known)
    )
