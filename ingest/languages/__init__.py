"""The source languages. Each folder here is one, and exposes it as LANGUAGE."""

import importlib
import pkgutil
from functools import cache, lru_cache

from ingest.languages.language import Language, extension_of

UNCOVERED = {
    ".clj": "Clojure", ".cr": "Crystal", ".dart": "Dart", ".erl": "Erlang", ".f90": "Fortran", ".fs": "F#",
    ".groovy": "Groovy", ".hs": "Haskell", ".jl": "Julia", ".lua": "Lua", ".m": "Objective-C",
    ".ml": "OCaml", ".mm": "Objective-C", ".nim": "Nim", ".pl": "Perl", ".pm": "Perl", ".ps1": "PowerShell",
    ".r": "R", ".scala": "Scala", ".sol": "Solidity", ".swift": "Swift",
    ".vb": "Visual Basic", ".zig": "Zig",
}  # fmt: skip


@cache
def languages() -> dict[str, Language]:
    folders = sorted(found.name for found in pkgutil.iter_modules(__path__) if found.ispkg)
    found = [importlib.import_module(f"{__name__}.{folder}").LANGUAGE for folder in folders]
    return {language.name: language for language in found}


@cache
def _by_extension() -> dict[str, Language]:
    from ingest.languages.templates import COMPONENTS

    return {
        extension: language
        for language in (*languages().values(), *COMPONENTS)
        for extension in language.grammars
    }


@lru_cache(maxsize=1 << 17)
def language_of(file: str) -> Language | None:
    return _by_extension().get(extension_of(file))
