"""Which combinations of Compose files and env files a repository is meant to be started with."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from graph_model.deployment import Candidate, Part
from graph_model.place import Place, Problem, split_key
from graph_model.tree import Tree, folders_above
from infra_parsers import dotenv
from infra_parsers.compose.halves import join_halves
from infra_parsers.compose.model import Model, table, texts
from infra_parsers.compose.project import Loader, default_profiles, read_variables

NAME = "compose"

_FILE_NAME = re.compile(r"(?:(.+?)[._-])??(?:docker[-_])?compose(?:[._-](.+))?\.ya?ml")
_FREELY_NAMED = re.compile(r"(?i)compose|docker|swarm|\bstacks?\b")
# In Compose's order of preference.
_DEFAULTS = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
_TEMPLATE_ENDING = re.compile(r"\.(j2|jinja2?)$")
_JINJA = re.compile(r"\{%[-+]?\s*(if|for|set|include|extends|macro|block)\b|:\s+\{\{\s*\w")
_RENDER = (
    "what it deploys depends on Jinja variables, so its services and their dependencies are not known; "
    "put a rendered copy in the workspace"
)
_BASES = ("", "base", "common")
_PARTIAL_ENV_FILES = ("override", "local")


def discover(tree: Tree, problems: list[Problem]) -> list[Candidate]:
    models, pulled_in = _read_all(tree, problems)
    variants: dict[str, dict[str, str]] = defaultdict(dict)
    for file in sorted(models, key=_preference):
        variants[posixpath.dirname(file)].setdefault(_variant_of(file), file)
    candidates: list[Candidate] = []
    for folder, files in sorted(variants.items()):
        stacks = {
            variant: stack
            for variant, file in files.items()
            if file not in pulled_in and (stack := _stack(tree, file, variants, models, problems))
        }
        candidates += _with_options(tree, folder, stacks, models)
    return join_halves(candidates, tree)


def _read_all(tree: Tree, problems: list[Problem]) -> tuple[dict[str, Model], set[str]]:
    """The services of each file when loaded alone, and the files that are pieces of others."""
    models, pulled_in = {}, set()
    for file in tree.named("*compose*.yaml", "*compose*.yml", "*compose*.j2", "*compose*.jinja*"):
        name = posixpath.basename(file).lower()
        plain = _TEMPLATE_ENDING.sub("", name)
        if not _FILE_NAME.fullmatch(plain) or "/.github/workflows/" in file:
            continue
        met: list[Problem] = []
        loader = Loader(tree, met)
        if plain == name and (services := table(loader.load([file])[0], "services")):
            models[file] = services
            pulled_in |= loader.pulled_in - {file}
        elif plain != name or _JINJA.search(tree.text(file)):
            problems.append(Problem(Place(file), "Compose template", _RENDER))
        else:
            # Faults of the other files are reported when they are assembled.
            problems += met
    for file in _named_freely(tree, models):
        loader = Loader(tree, [])
        if (services := table(loader.load([file])[0], "services")) and _is_complete(services):
            models[file] = services
            pulled_in |= loader.pulled_in - {file}
    return models, pulled_in


def _named_freely(tree: Tree, models: dict[str, Model]) -> Iterator[str]:
    """Files such as `compose/redis.yml`, where no file of a usual name is beside or above them."""
    taken = set(map(posixpath.dirname, models))
    for file in tree.named("*.yaml", "*.yml"):
        is_apart = _FREELY_NAMED.search(split_key(file)[1]) and taken.isdisjoint(folders_above(file))
        if is_apart and re.search(r"(?m)^services:", tree.text(file)) and not _JINJA.search(tree.text(file)):
            yield file


def _preference(file: str) -> tuple[int, str]:
    name = posixpath.basename(file)
    return (_DEFAULTS.index(name) if name in _DEFAULTS else len(_DEFAULTS)), name


def _variant_of(file: str) -> str:
    match = _FILE_NAME.fullmatch(posixpath.basename(file).lower())
    return "-".join(filter(None, match.groups())) if match else posixpath.basename(file).rpartition(".")[0]


def _stack(
    tree: Tree,
    file: str,
    variants: dict[str, dict[str, str]],
    models: dict[str, Model],
    problems: list[Problem],
) -> tuple[str, ...]:
    """The files to load, in order, to use this one. Empty when it is not used by itself."""
    folder, variant = posixpath.dirname(file), _variant_of(file)
    siblings = variants[folder]
    if not variant:
        return _listed_files(tree, folder) or (file, *filter(None, [siblings.get("override")]))
    if (variant == "override" and "" in siblings) or (variant in _BASES and len(siblings) > 1):
        return ()
    last = re.split("[._-]", variant)[-1]
    family = variant.removesuffix(last)
    if family and last in _BASES and any(one.startswith(family) for one in siblings.keys() - {variant}):
        return ()
    if documented := _documented_files(tree, file):
        return documented
    is_complete = _is_complete(models[file])
    folders = [folder] if is_complete else folders_above(file)
    bases = (variants[above][name] for above in folders for name in _BASES if name in variants.get(above, {}))
    # `shop.dev` is laid over `shop.base`, whatever else the folder has.
    related = (siblings[family + name] for name in _BASES if family and family + name in siblings)
    base = next((base for base in (*related, *bases) if base != file), None)
    if base and not (is_complete and _restates(models[file], models[base])):
        return base, file
    # Applications in one file may wait for the stores of another.
    halves = [other for other in siblings.values() if _completes(models[other], models[file])]
    if not is_complete and len(halves) == 1:
        return halves[0], file
    if not is_complete:
        message = "it changes the services of another file; list both under [environments] in kg.toml"
        problems.append(Problem(Place(file), "Compose file without a base", message))
    return (file,) if is_complete else ()


def _documented_files(tree: Tree, file: str) -> tuple[str, ...]:
    """The files of the first command in a file's comments that uses it."""
    comments = "\n".join(re.findall(r"(?m)^\s*#(.*)", tree.text(file))).replace("\\\n", " ")
    for command in re.findall(r"docker[ -]compose .*", comments):
        paths = re.findall(r"\s(?:-f|--file)[ =]([\w./-]+)", command)
        for folder in folders_above(file):
            files = tuple(tree.join(folder, path) or "" for path in paths)
            if file in files and all(one in tree for one in files):
                return files
    return ()


def _listed_files(tree: Tree, folder: str) -> tuple[str, ...]:
    listed = read_variables(tree, folder, (), {}, []).get("COMPOSE_FILE", "")
    files = (tree.join(folder, path) for path in re.split("[:;]", listed))
    return tuple(file for file in files if file and file in tree)


def _is_complete(services: Model) -> bool:
    return all(
        ("image" in service or "build" in service) and table(service, "depends_on").keys() <= services.keys()
        for service in services.values()
    )


def _completes(other: Model, services: Model) -> bool:
    return other.keys().isdisjoint(services) and _is_complete(other | services)


def _restates(services: Model, base: Model) -> bool:
    """Whether a file says again most of what the base says, which an overlay would have no need to."""
    ours, theirs = ({(name, key) for name, own in model.items() for key in own} for model in (services, base))
    return 2 * len(ours & theirs) >= len(theirs)


def _with_options(
    tree: Tree, folder: str, stacks: dict[str, tuple[str, ...]], models: dict[str, Model]
) -> Iterator[Candidate]:
    """Each stack, and the default one with each env file and profile. Those of one name go together."""
    default = stacks.get("", ())
    services = [service for file in default for service in models.get(file, {}).values()]
    offered = {str(name) for service in services for name in texts(service.get("profiles"))}
    profiles = sorted(offered - set(default_profiles(read_variables(tree, folder, (), {}, []))))
    env_files = {
        variant: file
        for file in tree.inside(folder)
        if (variant := dotenv.variant_of(posixpath.basename(file)))
        and (variant in stacks or variant not in _BASES)
        and _is_for_interpolation(tree, file, stacks.get(variant, default))
    }
    for variant in dict.fromkeys([*stacks, *env_files, *profiles]):
        value_files = [env_files[variant]] if variant in env_files else []
        if value_files and variant in _PARTIAL_ENV_FILES and f"{folder}/.env" in tree:
            value_files.insert(0, f"{folder}/.env")
        options = {"profiles": [variant]} if variant in profiles else {}
        yield Candidate(
            Part(NAME, stacks.get(variant, default), tuple(value_files), options), folder, variant
        )


def _is_for_interpolation(tree: Tree, env_file: str, stack: tuple[str, ...]) -> bool:
    """Whether it sets a variable that the stack uses, and is neither an example nor a service's env_file."""
    name = posixpath.basename(env_file)
    source = re.sub(r"(?m)(?:^|\s)#.*", "", "\n".join(map(tree.text, stack)))
    used = set(re.findall(r"(?<!\$)\$\{?(\w+)", source))
    if dotenv.is_example(name) or name in source:
        return False
    return any(one.name in used for one in dotenv.read_as_compose(env_file, tree.text(env_file), []))
