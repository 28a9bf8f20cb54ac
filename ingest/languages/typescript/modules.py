"""Finding the file that an import names, as Node and TypeScript do."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from graph_model import expressions as ex
from graph_model.place import Problem
from graph_model.tree import Tree, folders_above
from graph_model.versions import came_or_went
from ingest.languages.manifests import by_folder, owner, table, texts
from ingest.languages.typescript.angular import COMPONENT_FILE
from ingest.languages.typescript.bundlers import bundler_aliases
from ingest.languages.typescript.platforms import PLATFORM_EXTENSIONS
from ingest.languages.typescript.tsconfig import Configs, best_match
from ingest.resolve.modules import ModuleSystem, Outside, Package
from ingest.resolve.units import Unit

_EXTENSIONS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".vue")
_EXTENSION = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
# What is no source file: an asset, or a module that a build makes.
_ASSET = re.compile(
    r"\.(?:[sp]?css|less|sass|styl|json|svg|png|jpe?g|gif|webp|avif|ico|woff2?|mp[34]|html|mdx?|wasm|ya?ml|gql)\b"
    r"|^(?:\$app|\$env|~icons)/|^(?:\$service-worker|#imports|#app|#components)\b|/\$types\b"
)
_BUILT = re.compile(r"(?:\./)?(?:dist|build|lib|out|es|esm|cjs)/(?:(?:esm?|cjs|types|src)/)?")
_PACKAGE = re.compile(r"((?:@[\w.-]+/)?\w[\w.-]*)(/.*)?")
_STARTED = re.compile(r"\b(?:node|nodemon|tsx|ts-node|bun|deno)\b([^&|;]*)")
_ALIASES = {
    "$lib": ("src/lib",), "#shared": ("shared",),
    **dict.fromkeys(("@", "~"), ("src", "app", ".", "resources/js")), **dict.fromkeys(("@@", "~~"), (".",)),
}  # fmt: skip
_NUXT_SERVER = ("server/utils", "shared/utils")
_NUXT_APP = ("composables", "utils", "stores", "app/composables", "app/utils", "app/stores", "shared/utils")
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_STANDARD = frozenset(
    [
        "assert",
        "async_hooks",
        "buffer",
        "child_process",
        "cluster",
        "console",
        "constants",
        "crypto",
        "dgram",
        "diagnostics_channel",
        "dns",
        "events",
        "fs",
        "http",
        "http2",
        "https",
        "inspector",
        "module",
        "net",
        "os",
        "path",
        "perf_hooks",
        "process",
        "querystring",
        "readline",
        "repl",
        "stream",
        "string_decoder",
        "timers",
        "tls",
        "tty",
        "url",
        "util",
        "v8",
        "vm",
        "worker_threads",
        "zlib",
    ]
)


class NodeModules(ModuleSystem):
    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._sources = {unit.file for unit in units}
        self._manifests = by_folder(tree, "package.json", lambda text: table(json.loads(text)), problems)
        self._named: dict[str, list[str]] = {}
        for folder, manifest in self._manifests.items():
            for name in texts(manifest.get("name")):
                self._named.setdefault(name, []).append(folder)
        self._configs = Configs(tree, problems, self._in_package)
        self._config_of = cache(self._configs.owning)
        self._nuxt_projects = {posixpath.dirname(file) for file in tree.named("nuxt.config.*")}
        self._bundled = bundler_aliases(tree)
        self._known: dict[tuple[str, str], str | Outside | None] = {}
        self._tried: set[str] = set()  # The stems of the paths that were looked for.

    def names_changed_since(self, earlier: ModuleSystem) -> set[str] | None:
        """A file changes no answer if none looked for its name, unless it configures something."""
        if not isinstance(earlier, NodeModules) or self._layout() != earlier._layout():
            return None
        sources, files = (
            self._sources ^ earlier._sources,
            came_or_went(earlier.tree.digests, self.tree.digests),
        )
        stems = {_stem(path) for file in sources for path in (file, file.rpartition("/index.")[0] or file)}
        if stems & earlier._tried or any(file.endswith(".json") for file in files):
            return None
        self._known, self._tried = earlier._known, earlier._tried
        self.problems += set(earlier.problems).difference(self.problems)
        return {COMPONENT_FILE}

    def _layout(self) -> object:
        return self._nuxt_projects, self._bundled

    def project_of(self, unit: Unit) -> str:
        return owner(unit.file, self._manifests)

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        return self._found(unit.file, spec) if spec else unit.file

    def _found(self, file: str, spec: str) -> str | Outside | None:
        if spec == COMPONENT_FILE:
            return self._component_of(file)
        if (file, spec) not in self._known:
            self._known[file, spec] = self._find(file, spec)
        return self._known[file, spec]

    def _find(self, file: str, spec: str) -> str | Outside | None:
        if spec.startswith("."):
            found = self._first([self.tree.join(posixpath.dirname(file), spec)])
            return found or (Outside(spec) if _ASSET.search(spec) else None)
        config, project = self._config_of(file), owner(file, self._manifests)
        aliases = self._configs.aliases(config, spec) if config else []
        base = self._configs.folder(config, "baseUrl") if config else None
        if found := self._first([*aliases, base and self.tree.join(base, spec)]):
            return found
        if found := self._built(project, best_match(table(self._manifests, project, "imports"), spec)):
            return found
        bundled = best_match(self._bundled.get(project, {}), spec)
        if found := self._first(self.tree.join(project, path) for path in bundled):
            return found
        if found := self._first(self._by_convention(project, spec)):
            return found
        named = _PACKAGE.fullmatch(spec)
        if named is None or (aliases and self._version(file, named[1]) is None):
            return Outside(spec.removeprefix("node:")) if ":" in spec or _ASSET.search(spec) else None
        name, version = named[1], self._version(file, named[1])
        if name in _STANDARD and version is None:
            return Outside(spec)
        folders = self._named.get(name, [])
        if len(folders) == 1 and (found := self._exported(folders[0], "." + (named[2] or ""))):
            return found
        return Outside(spec, Package("npm", name, version or ""))

    def _component_of(self, template: str) -> str | None:
        """The module that names an Angular template stands beside it, or one folder up."""
        folder, name = posixpath.split(template)
        near = (
            posixpath.splitext(template)[0] + ".ts",
            *self.tree.inside(folder),
            *self.tree.inside(posixpath.dirname(folder)),
        )
        modules = (file for file in near if file.endswith(".ts") and file in self._sources)
        return next(
            (file for file in modules if re.search(rf"[/'\"`]{re.escape(name)}", self.tree.text(file))), None
        )

    def enclosing(self, unit: Unit, space: str) -> Sequence[str]:
        """Nuxt imports by itself what the files of some folders export."""
        project = self.project_of(unit)
        if project not in self._nuxt_projects:
            return ()
        folders = _NUXT_SERVER if unit.file.startswith(f"{project}/server/") else _NUXT_APP
        return [file for folder in folders for file in self.tree.inside(f"{project}/{folder}")]

    def _by_convention(self, project: str, spec: str) -> list[str | None]:
        """The aliases that SvelteKit, Nuxt, Laravel and Vue's tools set in files that a build generates."""
        alias, _, path = spec.partition("/")
        return [self.tree.join(project, f"{folder}/{path}") for folder in _ALIASES.get(alias, ()) if project]

    def _version(self, file: str, name: str) -> str | None:
        lists = (
            table(self._manifests, folder, kind) for folder in folders_above(file) for kind in _DEPENDENCIES
        )
        return next((str(listed[name]) for listed in lists if name in listed), None)

    def _in_package(self, spec: str) -> str | None:
        named = _PACKAGE.fullmatch(spec)
        folders = self._named.get(named[1], []) if named else []
        return folders[0] + (named[2] or "") if named and folders else None

    def _exported(self, folder: str, subpath: str) -> str | None:
        manifest = self._manifests[folder]
        targets = best_match(_exports(manifest), subpath)
        if subpath == ".":
            targets += texts([manifest.get(key) for key in ("source", "module", "main", "types")])
        return self._built(folder, [*targets, subpath, f"src/{subpath}"])

    def _built(self, folder: str, paths: Iterable[str]) -> str | None:
        """A manifest names what the build makes, and the workspace holds the source of that."""
        config = self._config_of(f"{folder}/package.json")
        out, root = (self._configs.folder(config, key) if config else None for key in ("outDir", "rootDir"))
        for path in paths:
            written, built = self.tree.join(folder, path), _BUILT.match(path)
            sources = [
                self.tree.join(folder, start + path[built.end() :]) for start in ("src/", "./") if built
            ]
            if written and out and root and written.startswith(out + "/"):
                sources.insert(0, root + written.removeprefix(out))
            if found := self._first([*sources[:-1], written, *sources[-1:]]):
                return found
        return None

    def _first(self, paths: Iterable[str | None]) -> str | None:
        for path in filter(None, paths):
            self._tried.add(_stem(path))
            if found := next(filter(self._sources.__contains__, _spellings(path)), None):
                return found
        return None

    def library_files(self) -> set[str]:
        """What a published package's entry files export, through any barrels."""
        units = {unit.file: unit for unit in self.units}
        waiting = [
            self._built(folder, [target])
            for folder, manifest in self._manifests.items()
            if not manifest.get("private") and "start" not in table(manifest, "scripts")
            for target in texts([manifest.get(key) for key in ("exports", "module", "main")]) or ["."]
        ]
        found: set[str] = set()
        while waiting:
            if (file := waiting.pop()) and file not in found:
                found.add(file)
                targets = (self._found(file, spec) for spec in _passed_on(units[file]))
                waiting += (target for target in targets if isinstance(target, str))
        return found

    def entry_points(self) -> list[tuple[str, str]]:
        found = []
        for folder, manifest in self._manifests.items():
            scripts = table(manifest, "scripts")
            paths = texts([manifest.get("bin"), manifest.get("main") if "start" in scripts else None])
            for started in _STARTED.findall(";".join(texts(scripts))):
                paths += [word for word in started.split() if _EXTENSION.search(word) or "/" in word]
            found += [(file, "") for path in paths if (file := self._built(folder, [path]))]
        return found


def _exports(manifest: dict[str, object]) -> dict[str, object]:
    listed = table(manifest, "exports")
    return listed if any(key.startswith(".") for key in listed) else {".": manifest.get("exports")}


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _spellings(path: str) -> Iterator[str]:
    yield path
    for stem in dict.fromkeys((path, _EXTENSION.sub("", path), path + "/index")):
        yield from (stem + extension for extension in _EXTENSIONS)
    yield from (stem + extension for stem in (path, path + "/index") for extension in PLATFORM_EXTENSIONS)


def _passed_on(unit: Unit) -> Iterator[str]:
    """The modules whose names a file exports."""
    exports = unit.facts.exports
    values = [slot.binding.value for slots in unit.tables.get(exports, {}).values() for slot in slots]
    waiting = [*unit.scopes[exports].opens, *filter(None, values)]
    for value in list(waiting):
        waiting += (s.binding.value for s in unit.slots(0, ex.last_name(value)) if s.binding.value)
    while waiting:
        if isinstance(value := waiting.pop(), ex.Module) and value.spec:
            yield value.spec
        elif isinstance(value, ex.Attr | ex.Operation):
            waiting += ex.inner_expressions(value)
