"""Jinja, and Django's and Twig's templates, which share its marks."""

import re

from graph_model import code
from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.markup import Lines, Piece, blanked, split
from ingest.languages.templates.paths import STRING, PathLowering

_INERT = re.compile(
    r"\{#.{0,20000}?#\}|\{%[-+]?\s*(comment|raw|verbatim)\b.{0,100000}?\{%[-+]?\s*end\1\b[^%]*%\}", re.DOTALL
)
_MARK = re.compile(r"\{\{[-+~]?(.{0,20000}?)\}\}|\{%[-+~]?\s*(\w+)(.{0,20000}?)[-+~]?%\}", re.DOTALL)
_LOOP = re.compile(r"\s*\(?([\w\s,]+?)\)?\s+in\s(.*)", re.DOTALL)
_ASSIGNMENT = re.compile(rf"(\w+)\s*=(?!=)\s*((?:{STRING}|\([^()]*\)|[^\s,])+)")
_ALIAS = re.compile(r"(.*)\sas\s+(\w+)(?:\s+with(?:out)?\s+context)?\s*", re.DOTALL)
_MACRO = re.compile(r"\s*(\w+)\s*\((.*)\)\s*", re.DOTALL)
_FILE = re.compile(r"""["']([\w@./-]+\.\w+)["']""")
_INCLUDED = re.compile(r"""\binclude\(\s*["']([\w@./-]+)["']""")
_INCLUDING = ("extends", "include", "embed", "use")
_WITH_NO_CODE = ("block", "load", "else", "empty", "csrf_token", "autoescape", "templatetag")
_WITH_PLAIN_CODE = ("if", "elif", "elseif", "do", "call", "print")


class JinjaLowering(PathLowering):
    def lower_file(self, text: str) -> FileFacts:
        self.lines, whole = Lines(text), Piece(_INERT.sub(blanked, text), 0)
        self.facts.traits.append("template")
        self.scope = self.define_template()
        for mark in _MARK.finditer(whole.text):
            if mark[2]:
                self._tag(whole.group(mark, 2), whole.group(mark, 3))
                continue
            self.expression(printed := whole.group(mark))
            for included in _INCLUDED.finditer(printed.text):
                self.look_up(printed, "template", included[1])
        return self.finished()

    def root(self, mark: str, name: Piece) -> Expr:
        if mark == "|" or mark.startswith("is"):
            self.look_up(name, "template filter" if mark == "|" else "template test", name.text)
        if mark:
            return OPAQUE
        if not self.is_declared(name.text):
            self.look_up(name, "template global", name.text)
        return ex.Name(name.text)

    def _tag(self, name: Piece, rest: Piece) -> None:
        tag = name.text
        if tag.startswith("end"):
            if tag == "endmacro" and (macro := self.nearest("function")) > 1:
                self.facts.definitions[self.facts.scopes[macro].definition].end_line = self.line(name)
            self.leave(tag[3:])
        elif tag == "for" and (loop := _LOOP.fullmatch(rest.text)):
            self.enter(tag)
            element, names = ex.Element(self.expression(rest.group(loop, 2))), loop[1].split(",")
            for variable in names:
                self.declare_at(name, variable.strip(), element if len(names) == 1 else None)
        elif tag == "macro" and (signature := _MACRO.fullmatch(rest.text)):
            self._macro(rest.group(signature), rest.group(signature, 2))
        elif tag in ("import", "from"):
            self._import(name, rest)
        elif tag == "set":
            variable, _, value = rest.text.partition("=")
            given = self.expression(rest.cut(len(variable) + 1)) if value else None
            self.declare_at(name, variable.strip(), given)
        elif tag in ("with", *_INCLUDING):
            self._with(name, rest)
        elif tag in ("filter", "apply"):
            self.expression(Piece("|" + rest.text, rest.start))
        elif tag not in _WITH_NO_CODE:
            if tag not in _WITH_PLAIN_CODE:
                self.look_up(name, "template tag", tag)
            alias = _ALIAS.fullmatch(rest.text)
            self.expression(rest.group(alias) if alias else rest)
            if alias:
                self.declare_at(name, alias[2], None)

    def _with(self, name: Piece, rest: Piece) -> None:
        self.enter(name.text)
        if alias := _ALIAS.fullmatch(rest.text):
            self.declare_at(name, alias[2], self.expression(rest.group(alias)))
        else:
            self.expression(Piece(_ASSIGNMENT.sub(blanked, rest.text), rest.start))
        for assignment in _ASSIGNMENT.finditer(rest.text):
            self.declare_at(name, assignment[1], self.expression(rest.group(assignment, 2)))
        if name.text != "with":
            for file in _FILE.findall(re.split(r"\swith\s", rest.text)[0]):
                self.look_up(name, "template", file)
            self.leave(name.text)

    def _macro(self, name: Piece, parameters: Piece) -> None:
        self.enter("macro")
        line, definitions = self.line(name), self.facts.definitions
        names = [part.text.partition("=")[0].strip() for part in split(parameters, ",")]
        signature = f"macro {name.text}({', '.join(names)})"
        definitions.append(code.Definition(name.text, name.text, "function", line, line, line, -1, signature))
        self.scope = self.add_scope("function", line, len(definitions) - 1)
        self.current.parameters = [code.Parameter(parameter) for parameter in names if parameter]
        self.bind_at(name, name.text, ex.Defined(self.scope), holder=0)
        self.facts.bindings[-1].definition = len(definitions) - 1

    def _import(self, tag: Piece, rest: Piece) -> None:
        file = _FILE.search(rest.text)
        module = ex.Module(file[1] if file else "")
        if file:
            self.facts.imports.append(code.Import(file[1], self.line(tag)))
        elif "_self" not in rest.text:
            return
        if tag.text == "import" and (alias := _ALIAS.fullmatch(rest.text)):
            self.bind_at(tag, alias[2], module, holder=0)
        for listed in rest.text.partition(" import ")[2].split(",") if tag.text == "from" else ():
            if words := listed.split():
                name = words[2] if words[1:2] == ["as"] and words[2:] else words[0]
                self.bind_at(tag, name, ex.Attr(module, words[0]), holder=0)


def read_jinja(file: str, text: str) -> FileFacts:
    return JinjaLowering("template", file, b"").lower_file(text)
