"""The identifiers of the text files that no language parses: templates, configuration and other code.

Only digests of them are kept, so the cache holds no word of such a file. Linking compares them with the
names of symbols.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Set
from functools import lru_cache
from hashlib import blake2b
from typing import Literal, NamedTuple

import msgspec

from graph_model.versions import came_or_went, changed_keys, revised
from ingest.cache import Cache, fingerprints
from ingest.languages import UNCOVERED, language_of
from ingest.languages.csharp.razor_projects import is_razor
from ingest.languages.language import extension_of
from ingest.languages.templates import is_template
from ingest.scan import Scan
from ingest.state import Kept, State

Form = Literal["code", "template", "configuration"]


class Dialect(NamedTuple):
    form: Form
    hosts: tuple[str, ...] = ()  # The languages whose code it can use. Empty when that is not known.


class Mentions(msgspec.Struct, array_like=True, gc=False):
    """By digest, each with its first line."""

    dialect: Dialect
    names: dict[int, int] = {}
    qualified: list[tuple[int, int, int]] = []  # A qualifier, the name after it, and the line.
    modules: list[int] = []  # The last parts of the paths that it imports.


class _Results(NamedTuple):
    digests: Mapping[str, str] = {}  # Of the whole tree that they are for.
    parsed: Mapping[str, object] = {}  # The files that had facts.
    stamps: Mapping[str, str] = {}
    in_doubt: Set[str] = frozenset()  # The files that are read again, even if they stay the same.
    mentions: Mapping[str, Mentions] = {}


_KEPT = Kept[_Results]()
_DECODER = msgspec.msgpack.Decoder(Mentions | None)
_WEB, _JVM, _C = ("javascript", "typescript"), ("java", "kotlin"), ("c", "cpp")
_DIALECTS = {
    **dict.fromkeys(UNCOVERED, Dialect("code")),
    **{
        f".{extension}": dialect
        for extensions, dialect in (
            ("scala groovy clj cljc", Dialect("code", _JVM)),
            ("fs fsx vb csx", Dialect("code", ("csharp",))),
            ("swift m mm zig cu cuh inc inl ipp tpp def s", Dialect("code", _C)),
            ("jbuilder builder rabl thor arb prawn axlsx", Dialect("code", ("ruby",))),
            ("pyx pxd ipynb wsgi", Dialect("code", ("python",))),
            ("erl", Dialect("code", ("elixir",))),
            ("coffee", Dialect("code", _WEB)),
            ("bat cmd zsh fish psm1", Dialect("code")),
            ("razor cshtml xaml axaml aspx ascx master", Dialect("template", ("csharp", *_WEB))),
            ("erb haml slim", Dialect("template", ("ruby", *_WEB))),
            ("ejs pug hbs handlebars njk marko", Dialect("template", _WEB)),
            ("jsp jspx jspf tag ftl ftlh vm xhtml fxml gsp", Dialect("template", (*_JVM, *_WEB))),
            ("twig phtml latte", Dialect("template", ("php", *_WEB))),
            ("eex heex leex", Dialect("template", ("elixir", *_WEB))),
            ("templ gohtml", Dialect("template", ("go", *_WEB))),
            ("html htm j2 jinja jinja2 mako mustache liquid tmpl gotmpl qml", Dialect("template")),
            ("xml yaml yml json jsonc json5 toml ini cfg conf config properties", Dialect("configuration")),
            ("plist bpmn gradle kts cmake mk service neon factories imports", Dialect("configuration")),
        )
        for extension in extensions.split()
    },
}
_INTERPRETERS = {"ruby": ("ruby",), "python": ("python",), "node": _WEB, "php": ("php",)}
_RUBY_FILES = {"rakefile", "guardfile", "capfile", "fastfile"}
_COMMAND_FILES = re.compile(r"(gnu)?makefile|justfile|procfile|jenkinsfile|crontab|dockerfile")
_DATA = re.compile(
    r"lock\.(json|ya?ml)$|shrinkwrap|(^|/)(locales?|i18n|translations?|fixtures?|cassettes|testdata)/", re.I
)
_LARGEST_CONFIGURATION = 200_000  # Characters. A larger file is data.

_NAME = r"[^\W\d]\w{1,99}"
_COMPOUND = re.compile(r"[a-z\d][A-Z]|[^\W_]_+[^\W_]|[A-Z]{2}[a-z]")
_COMMENT = re.compile(
    r"<!--.{0,5000}?-->|@\*.{0,5000}?\*@|\{#\s.{0,5000}?#\}|<%#.{0,5000}?%>|/\*+\s.{0,5000}?\*/", re.DOTALL
)
_LINE_COMMENT = re.compile(r"(?m)^[ \t]*(?://|#(?![{\w])|/?\*|--|;).*")
_PROSE = re.compile(r"""(?<![=\w])("[^"\n{$ /]*[ /][^"\n{$]*"|'[^'\n{$ /]*[ /][^'\n{$]*')""")
_IDENTIFIER = re.compile(rf"(?<!\w){_NAME}(?:[?!](?![=.\w]))?")
_TAGS = r"(?:set|if|for|block|include|import|from|call|filter|load|url|static|with|macro|extends)\b"
# A word that is called, or is a member, a filter, a component or a binding, is no prose.
_IN_CODE_POSITION = re.compile(
    rf"(?<![\w-])({_NAME})\(|(?:[\w)\]?!]\.|\{{\{{-? ?\.|::|->|\| ?"
    rf"|@|\{{%-? ?(?!{_TAGS})|\{{\w*:?Bind\w* )({_NAME})"
    rf"|<(?:\w+:)?([A-Z]\w+)|(?:[@:(\[#]|\bv-|\b[Oo]n)[\w.:-]{{1,40}}[)\]]?=[\"{{]({_NAME})"
)
_DECLARED = re.compile(r"(?m)^[ \t]*(?:def |(?:va[lr]|let|local) )?([a-z_]\w*)(?= =[ \n])")
_MEMBER = re.compile(rf"\.({_NAME})")
_EMBEDDED_CODE = re.compile(r"<%.{0,5000}?%>|^@(?:code|functions)\b.*", re.DOTALL | re.MULTILINE)
_PARSED_CODE = {
    ".erb": re.compile(r"<%.{0,5000}?%>", re.DOTALL),
    ".blade.php": re.compile(r"(?<!@)\{\{.{0,5000}?\}\}|\{!!.{0,5000}?!!\}", re.DOTALL),
}
_INDENTED_CODE = re.compile(r"(?m)^[ \t]*(?:[%.#\w-]*[=({]|-).*|#\{[^}\n]*\}")  # Haml and Slim.
_IMPORTED = re.compile(r"""(?:from|import|require|src=)[ (]*["'][^"'\n]*?([\w-]+)(?:\.\w+)?["']""")
_QUALIFIED = re.compile(rf"[.:#\\@](?<=\w.)[:\\]?({_NAME})(?![\w-])")
_QUALIFIER = re.compile(r"\w{1,100}")  # Matched backwards.
# The ends of the keys whose values name code: `handler: run_job`, `class="SendMail"`, `<init-method>set_up<`.
_CODE_KEYS = (
    "class", "classname", "method", "function", "func", "handler", "callback", "factory", "listener",
    "worker", "job", "operationid", "operation_id", "entrypoint", "entry_point", "onclick", "android:name",
)  # fmt: skip
_VALUE = re.compile(rf"""(?m)["']?[ \t]*[:=>][ \t]*["']?\.?({_NAME})(?=["'<,]|[ \t]*$)""")


@lru_cache(maxsize=1 << 16)
def digest(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(errors="replace"), digest_size=7).digest(), "big")


def is_compound(name: str) -> bool:
    """Whether it has several words, as `sendMail` does, and so is no common word."""
    return _COMPOUND.search(name) is not None


def dialect_of(file: str) -> Dialect | None:
    """None for prose, data and whatever else does not use code."""
    name = posixpath.basename(file).lower()
    if name.endswith(".blade.php"):
        return _DIALECTS[".twig"]
    if (language := language_of(file)) and not is_razor(file):  # Its parser failed.
        return Dialect("code", hosts_of(language.name))
    if name in _RUBY_FILES:
        return Dialect("code", ("ruby",))
    if _COMMAND_FILES.match(name) or "/META-INF/services/" in file:
        return Dialect("configuration")
    dialect = _DIALECTS.get(extension_of(file))
    return None if dialect and dialect.form == "configuration" and _DATA.search(file) else dialect


def hosts_of(language: str) -> tuple[str, ...]:
    if language in ("vue", "svelte", "astro"):
        return _WEB
    return next((family for family in (_WEB, _JVM, _C) if language in family), (language,))


def extract_mentions(
    scan: Scan, parsed: Mapping[str, object], cache: Cache, state: State
) -> Mapping[str, Mentions]:
    tree, extractor, earlier = scan.tree, fingerprints.of_extraction(), _KEPT.of(state) or _Results()
    changed = (
        changed_keys(earlier.digests, tree.digests) | came_or_went(earlier.parsed, parsed) | earlier.in_doubt
    )
    wanted = {
        file: tree.digests[file] + extractor
        for file in sorted(changed)
        if file in tree
        and (file not in parsed or _has_markup(file))
        and (dialect_of(file) or not extension_of(file))
    }
    stamps = revised(earlier.stamps, wanted, changed)
    encoded = cache.load("mentions", wanted)
    fresh = {
        file: msgspec.msgpack.encode(mentions_in(file, tree.text(file)))
        for file in wanted
        if file not in encoded
    }
    if fresh or came_or_went(earlier.stamps, stamps):
        cache.save("mentions", stamps, {file: fresh[file] for file in fresh if file not in scan.unsettled})
    found = {
        file: mentions for file in wanted if (mentions := _DECODER.decode(fresh.get(file) or encoded[file]))
    }
    results = _Results(
        tree.digests,
        parsed,
        stamps,
        scan.unsettled & wanted.keys(),
        revised(earlier.mentions, found, changed),
    )
    return _KEPT.set(state, results).mentions


def _has_markup(file: str) -> bool:
    """What is read of a template may not be all that it uses."""
    return is_template(file) or is_razor(file)


def mentions_in(file: str, text: str) -> Mentions | None:
    dialect = dialect_of(file) or _dialect_of_script(text)
    if dialect is None or (dialect.form == "configuration" and len(text) > _LARGEST_CONFIGURATION):
        return None
    if extension_of(file) != ".json":
        text = _LINE_COMMENT.sub("", _COMMENT.sub(_blank, text))
    for ending, parsed in _PARSED_CODE.items():
        text = parsed.sub(_blank, text) if file.endswith(ending) else text
    mentions = Mentions(dialect)
    first = dict(
        sorted(((name, start) for start, name in _names(file, text, dialect)), key=lambda at: -at[1])
    )
    mentions.names = {digest(name): line for name, line in _with_lines(text, first)}
    if dialect.form == "configuration" or not dialect.hosts:
        pairs = dict(reversed([*_qualified_names(text)]))
        for pair, line in _with_lines(text, pairs):
            qualifier, name = pair.split()
            mentions.qualified.append((digest(qualifier), digest(name), line))
    if dialect.form != "configuration":
        mentions.modules = sorted(set(map(digest, _IMPORTED.findall(text))))
    return mentions


def _dialect_of_script(text: str) -> Dialect | None:
    if not text.startswith("#!"):
        return None
    command = text[:200].partition("\n")[0]
    return Dialect("code", next((hosts for word, hosts in _INTERPRETERS.items() if word in command), ()))


def _names(file: str, text: str, dialect: Dialect) -> Iterator[tuple[int, str]]:
    """Each with its offset."""
    regions = [*_EMBEDDED_CODE.finditer(text)] if dialect.form == "template" or "<%" in text else []
    if extension_of(file) in (".haml", ".slim"):
        regions += _INDENTED_CODE.finditer(text)
    for region in regions:
        yield from _identifiers(region[0], region.start())
    if dialect.form == "configuration":
        yield from _values_of_code_keys(text)
    elif dialect.form == "code":
        own = {*_DECLARED.findall(text)}.difference(_MEMBER.findall(text))
        for start, name in _identifiers(text):
            if name not in own and (dialect.hosts or is_compound(name)):
                yield start, name
    else:
        yield from ((word.start(), word[0]) for word in _IDENTIFIER.finditer(text) if is_compound(word[0]))
        yield from ((use.start(), use[use.lastindex or 0]) for use in _IN_CODE_POSITION.finditer(text))
        # JavaBeans and XAML's attached properties are written without their accessors' prefixes.
        if "java" in dialect.hosts or extension_of(file) in (".xaml", ".axaml", ".html"):
            for member in _MEMBER.finditer(text):
                noun = member[1][0].upper() + member[1][1:]
                prefixes = ("Get", "Set") if noun == member[1] else ("get", "is")
                yield from ((member.start(), prefix + noun) for prefix in prefixes)


def _values_of_code_keys(text: str) -> Iterator[tuple[int, str]]:
    """One search for each plain word is many times quicker than one for all of them in any case."""
    lower = text.encode("ascii", "replace").lower().decode()
    for key in _CODE_KEYS:
        for written in re.finditer(key, lower):
            if (value := _VALUE.match(text, written.end())) and is_compound(value[1]):
                yield value.start(1), value[1]


def _qualified_names(text: str) -> Iterator[tuple[str, int]]:
    """Each as `qualifier name`, with its offset."""
    for name in _QUALIFIED.finditer(text):
        if qualifier := _QUALIFIER.match(text[max(name.start() - 100, 0) : name.start()][::-1]):
            yield f"{qualifier[0][::-1]} {name[1]}", name.start()


def _identifiers(code: str, offset: int = 0) -> Iterator[tuple[int, str]]:
    for word in _IDENTIFIER.finditer(_PROSE.sub(_blank, code)):
        yield offset + word.start(), word[0]
        if word[0][-1] in "?!":  # Only in Ruby and Elixir is it part of the name.
            yield offset + word.start(), word[0][:-1]


def _blank(match: re.Match[str]) -> str:
    return "\n".join(" " * len(line) for line in match[0].split("\n"))


def _with_lines(text: str, offsets: dict[str, int]) -> Iterator[tuple[str, int]]:
    line, position = 1, 0
    for name, offset in sorted(offsets.items(), key=lambda item: item[1]):
        line += text.count("\n", position, offset)
        position = offset
        yield name, line
