"""ERB. In a Rails view, an instance variable is the controller's and a bare call may be a helper's."""

import re

from tree_sitter import Node

from graph_model import code
from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.fragments import Fragments
from ingest.languages.markup import Lines, Piece, only, pascal_case
from ingest.languages.parsing import line_of, parse
from ingest.languages.ruby.lowering import RubyLowering
from ingest.languages.syntax import Keywords

_CODE = re.compile(r"<%(?![%#])(?:==?|-)?(.*?)(?:-?%>|\Z)|<%%|<%#.*?%>", re.DOTALL)
_COMMENT = re.compile(r"""(?:^|\s)#(?!\{)[^\n"']*\Z|\A\s*#[^\n]*\Z""")
_VIEW = re.compile(r".*/app/views/(.+)/[^/]+")
_COMPONENT = re.compile(r".*/app/components/(.+?_component|.+/component)[./].*")


class ErbLowering(Fragments, RubyLowering):
    def on_program(self, node: Node) -> None:
        self.facts.traits.append("template")
        if component := _COMPONENT.fullmatch(self.file):  # A ViewComponent's template is one of its methods.
            self.receiver = _instance_of(component[1])
        with self.inside(self.define_template()):
            self.children(node)

    def on_instance_variable(self, node: Node) -> Expr:
        if self.receiver:
            return ex.Attr(self.receiver, self.text(node))
        view = _VIEW.fullmatch(self.file)
        if view is None:
            return OPAQUE
        owner = view[1] if view[1].endswith("mailer") else f"{view[1]}_controller"
        return ex.Attr(_instance_of(owner), self.text(node))

    def is_local(self, name: str) -> bool:
        return self.is_declared(name)

    def send(
        self, node: Node, owner: Expr | None, name: str, arguments: list[Expr], keywords: Keywords
    ) -> Expr:
        is_of_view = owner is None and self.receiver is None
        if is_of_view or (owner and self.called_name(owner) == "helpers"):
            self.facts.lookups.append(code.Lookup(self.scope, line_of(node), "rails helper", name))
        made = super().send(node, owner, name, arguments, keywords)
        # What a helper returns, or a partial's local holds, may be any of the application's objects.
        return OPAQUE if is_of_view and name != "helpers" else made


def _instance_of(path: str) -> Expr:
    return ex.Typed(ex.dotted(*map(pascal_case, path.split("/"))))


def read_erb(file: str, text: str) -> FileFacts:
    pieces = [Piece(_COMMENT.sub("", tag[1]), tag.start(1)) for tag in _CODE.finditer(text) if tag[1]]
    lowering = ErbLowering("ruby", file, only(text, pieces).encode(errors="replace"))
    lowering.lines = Lines(text)
    return lowering.lower(parse("ruby", lowering.source))
