"""Telling Razor's C# from its markup."""

import re

from ingest.languages.markup import VOID, Piece

RENDER = "__render"  # The method that holds the code of the markup.
_STRING = (
    r'''\$*""".*?"""|(?:@\$?|\$@)"(?:[^"]|"")*"|\$"(?:[^"\\{\n]|\\.|\{[^{}\n]*\}|\{)*"|"(?:[^"\\\n]|\\.)*"'''
)
_INERT = rf"{_STRING}|'(?:[^'\\\n]|\\.{{1,5}}?)'|//[^\n]*|/\*.*?\*/"
_BRACKET = re.compile(rf"{_INERT}|[()\[\]]", re.DOTALL)
_IN_CODE = re.compile(rf"{_INERT}|@|[{{}}]|<(?=[A-Za-z/!])", re.DOTALL)
_IN_MARKUP = re.compile(r"@|<!--|<(/?)([A-Za-z][\w.:-]*)")
_IN_TAG = re.compile(r"""/?>|(?<=\s)([@\w][\w.:-]*)\s*=\s*(["']?)|@""")
_DIRECTIVE = re.compile(
    r"(page|using(?!\s*\(|\s+var\b)|inject|inherits|implements|layout|model|namespace|attribute|typeparam"
    r"|rendermode|addTagHelper|removeTagHelper|tagHelperPrefix|preservewhitespace)(?:[ \t]+(.*)|[ \t]*$)",
    re.MULTILINE,
)
_MEMBERS = re.compile(r"(?:code|functions)\s*\{")
_SECTION = re.compile(r"section\s+\w+")
_STATEMENT = re.compile(r"(?:if|for|foreach|while|switch|using|lock|try|do)\b\s*")
_CONTINUED = re.compile(
    r"\s*(?:@\*.*?\*@\s*)?((?:else\s+if|else|catch|finally)\b\s*|while\s*(?=\())", re.DOTALL
)
_COMMENT = re.compile(r"\s*(?:@\*.*?\*@|//[^\n]*)", re.DOTALL)
_BODY = re.compile(r"\s*(?:when\s*\(.*?\)\s*)?\{")
_NAME = re.compile(r"(?:await\s+)?[^\W\d]\w*")
_POSTFIX = re.compile(r"[?!]?\.[^\W\d]\w*|[?!]?(?=[(\[])")
_TAKES_CODE = re.compile(r"@(?!rendermode|formname|bind\S*:(?:event|format))\S+|On[A-Z]\w*|\w+Changed")
_LOOKS_LIKE_CODE = re.compile(
    r"[^\n]*=>.*|[\w.]+\(.*\)|(?:[a-z_]\w*|[A-Z]\w*(?=\.))(?:\.[A-Z]\w*)*", re.DOTALL
)


class RazorScanner:
    """`code` is the body of a class, once it is put between `void RENDER() {` and `}`."""

    def __init__(self, text: str, has_components: bool) -> None:
        self._text = text
        self._has_components = has_components
        self._at = 0
        self.code: list[Piece] = []
        self.directives: list[tuple[str, Piece]] = []
        self.attributes: list[tuple[str, str, Piece]] = []  # The plain ones, each after its element's name.
        self.elements: list[Piece] = []
        self._markup(is_element=False)

    def _emit(self, code: str, start: int | None = None) -> None:
        self.code.append(Piece(code, self._at if start is None else start))

    def _take(self, end: int) -> None:
        self._emit(self._text[self._at : end])
        self._at = end

    def _after(self, mark: str) -> int:
        at = self._text.find(mark, self._at)
        return len(self._text) if at < 0 else at + len(mark)

    def _closing(self, at: int) -> int:
        depth = 0
        for token in _BRACKET.finditer(self._text, at):
            depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
            if depth == 0:
                return token.end()
        return len(self._text)

    def _markup(self, is_element: bool, end: int | None = None) -> None:
        """To the end of one element, or else of the text."""
        open: list[str] = []
        end = len(self._text) if end is None else end
        while mark := _IN_MARKUP.search(self._text, self._at, end):
            self._at = mark.end()
            if mark[0] == "@":
                self._transition()
                continue
            if mark[0] == "<!--":
                self._at = self._after("-->")
            elif mark[1]:
                self._at = self._after(">")
                while mark[2] in open and open.pop() != mark[2]:
                    pass
            elif self._tag(Piece(mark[2], mark.start(2))):
                open.append(mark[2])
            if is_element and not open:
                return
        self._at = max(self._at, end)

    def _tag(self, name: Piece) -> bool:
        """Whether an end tag must follow."""
        self.elements.append(name)
        is_component = self._has_components and name.text.rpartition(".")[2][:1].isupper()
        if is_component:
            self._emit(f"new {name.text}();", name.start)
        while part := _IN_TAG.search(self._text, self._at):
            self._at = part.end()
            if part[0].endswith(">"):
                return part[0] == ">" and name.text not in VOID
            if part[0] == "@":
                self._transition()
            elif part[2]:
                self._value(name.text, part[1], part[2], is_component)
        return False

    def _value(self, element: str, attribute: str, quote: str, is_component: bool) -> None:
        start, before = self._at, len(self.code)
        is_code = bool(_TAKES_CODE.fullmatch(attribute)) and (is_component or attribute[0] == "@")
        stops = re.compile(f"[{quote}@(]" if is_code else f"[{quote}@]")
        while (stop := stops.search(self._text, self._at)) and stop[0] != quote:
            self._at = self._closing(stop.start()) if stop[0] == "(" else stop.end()
            if stop[0] == "@":
                self._transition()
        self._at = stop.end() if stop else len(self._text)
        value = self._text[start : self._at - 1]
        if len(self.code) > before or not value.strip():
            return
        if is_code or (is_component and attribute[0].isupper() and _LOOKS_LIKE_CODE.fullmatch(value)):
            self._emit(f"_=({value});", start)
        else:
            self.attributes.append((element, attribute, Piece(value, start)))

    def _transition(self, in_code: bool = False) -> None:
        """What follows an `@`."""
        text, at = self._text, self._at
        starts_line = not text[text.rfind("\n", 0, at) + 1 : at - 1].strip()
        if text.startswith("*", at):
            self._at = self._after("*@")
        elif text.startswith("@", at):
            self._at += 1
        elif text.startswith("(", at):
            self._expression(self._closing(at))
        elif text.startswith("{", at):
            self._at += 1
            self._block()
        elif at > 1 and text[at - 2].isalnum():  # An email address.
            return
        elif starts_line and not in_code and (directive := _DIRECTIVE.match(text, at)):
            self.directives.append((directive[1], Piece((directive[2] or "").strip("; \t"), at)))
            self._at = directive.end()
        elif members := _MEMBERS.match(text, at):
            self._emit("}")
            self._at = members.end()
            self._block()
            self._emit(f"void {RENDER}(){{")
        elif section := _SECTION.match(text, at):
            self._at = section.end()
        elif statement := _STATEMENT.match(text, at):
            self._statement(statement.end())
        elif name := _NAME.match(text, at):
            end = name.end()
            while step := _POSTFIX.match(text, end):
                end = step.end() if "." in step[0] else self._closing(step.end())
            self._expression(end)

    def _expression(self, end: int) -> None:
        self._emit(f"_={self._text[self._at : end]};")
        self._at = end

    def _statement(self, end: int) -> None:
        is_do = self._text.startswith("do", self._at)
        while True:
            self._take(self._closing(end) if self._text.startswith("(", end) else end)
            if comment := _COMMENT.match(self._text, self._at):
                self._at = comment.end()
            if (body := _BODY.match(self._text, self._at)) is None:
                self._emit(";")
                return
            self._take(body.end())
            self._block()
            self._emit("}")
            more = _CONTINUED.match(self._text, self._at)
            if more is None or more[1].startswith("while") != is_do:
                return
            self._at, end = more.start(1), more.end()

    def _block(self) -> None:
        """C#, up to the brace that closes it. A tag where a statement may start is markup."""
        text, depth, at = self._text, 0, self._at
        last = "{"  # The last character of code before the token.
        while token := _IN_CODE.search(text, at):
            mark, start = token[0], token.start()
            last, at = text[at:start].rstrip()[-1:] or last, token.end()
            depth += (mark == "{") - (mark == "}")
            is_template = mark == "@" and text.startswith(("<", "*"), at)
            if depth < 0 or is_template or (mark in ("@", "<") and last in "{};:"):
                self._take(start)
                self._at = start if mark == "<" else at
                if depth < 0:
                    return
                self._markup_in_code(mark)
                at = self._at = max(self._at, at)
            elif not mark.startswith("/"):
                last = mark[-1]
        self._take(len(text))

    def _markup_in_code(self, mark: str) -> None:
        if mark == "<":
            self._markup(is_element=True)
        elif self._text.startswith(":", self._at):
            self._markup(is_element=False, end=self._after("\n"))
        elif self._text.startswith("<", self._at):
            self._emit("item=>{")
            self._markup(is_element=True)
            self._emit("}")
        else:
            self._transition(in_code=True)
