"""Files that mix markup with code. Each is read into the facts of the language that its code is in.

Jinja, Django, Twig and Thymeleaf have expressions of their own, and so share a language of their own.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from graph_model.code import FileFacts
from ingest.languages import csharp, typescript
from ingest.languages.language import Language, extension_of
from ingest.languages.templates.astro import read_astro
from ingest.languages.templates.blade import read_blade
from ingest.languages.templates.erb import read_erb
from ingest.languages.templates.jinja import JinjaLowering, read_jinja
from ingest.languages.templates.loader import TemplateModules
from ingest.languages.templates.razor import read_razor
from ingest.languages.templates.svelte import read_svelte
from ingest.languages.templates.thymeleaf import read_thymeleaf
from ingest.languages.templates.vue import read_vue
from ingest.languages.typescript.angular import read_angular
from ingest.resolve.semantics import Semantics

LANGUAGE = Language(
    name="template",
    title="Templates",
    grammars={},
    lowering=JinjaLowering,
    semantics=Semantics(),
    modules=TemplateModules,
    loaded_files=("*",),
    is_auxiliary=True,
)
COMPONENTS = (
    replace(typescript.LANGUAGE, name="vue", title="Vue", grammars={".vue": ""}, reader=read_vue),
    replace(typescript.LANGUAGE, name="svelte", title="Svelte", grammars={".svelte": ""}, reader=read_svelte),
    replace(typescript.LANGUAGE, name="astro", title="Astro", grammars={".astro": ""}, reader=read_astro),
    replace(
        csharp.LANGUAGE,
        name="razor",
        title="Razor",
        grammars={".razor": "", ".cshtml": ""},
        reader=read_razor,
    ),
)

_JINJA_EXTENSIONS = (".j2", ".jinja", ".jinja2", ".twig")
_IN_TEMPLATES = re.compile(r"/(templates?|jinja2)/")
_GO_OR_MUSTACHE = re.compile(r"\{\{-?\s*(?:[.$#>/]|(?:define|template|include|range|if|end)\s)")
_THYMELEAF = re.compile(r"\s(?:th:|data-th-)[a-z]+\s*=|xmlns:th\b")
_ANGULAR = re.compile(r"""\s(?:\[\(?[\w.@-]+\)?\]|\([\w.:@-]+\)|\*\w+)=["']|@(?:if|for|switch) \(""")


def is_template(file: str) -> bool:
    """Whether its name lets it be a template of a kind that is read."""
    extension = extension_of(file)
    is_text = extension == ".txt" and _IN_TEMPLATES.search(file) is not None
    return (
        is_text or extension in (".html", ".htm", ".erb", *_JINJA_EXTENSIONS) or file.endswith(".blade.php")
    )


def read_template(file: str, text: str) -> FileFacts | None:
    """None for plain HTML, and for a kind of template that is not read."""
    reader = _reader_for(file, text) if is_template(file) else None
    return reader(file, text) if reader else None


def _reader_for(file: str, text: str) -> Callable[[str, str], FileFacts] | None:
    extension = extension_of(file)
    if extension in (".erb", ".php"):
        return read_erb if extension == ".erb" else read_blade
    if extension in _JINJA_EXTENSIONS:
        return read_jinja
    if _THYMELEAF.search(text):
        return read_thymeleaf
    if "{%" not in text and (file.endswith(".component.html") or _ANGULAR.search(text)):
        return read_angular
    if _IN_TEMPLATES.search(file):
        return read_jinja if "{%" in text or ("{{" in text and not _GO_OR_MUSTACHE.search(text)) else None
    return read_angular if "/src/app/" in file and extension == ".html" else None
