"""What the expressions of a template may ask of the stack that they are evaluated in."""

from collections.abc import Hashable
from typing import Protocol

from graph_model.place import Place
from infra_parsers.cloudformation.account import Account
from infra_parsers.cloudformation.values import Value


class Scope(Hashable, Protocol):
    account: Account
    file: str
    template: Value

    def evaluate(self, value: Value) -> Value: ...

    def place(self, value: Value) -> Place: ...

    def condition(self, name: Value) -> bool | None: ...

    def ref(self, name: str) -> Value: ...

    def attribute(self, name: str, attribute: str) -> Value: ...

    def undefined(self, name: Value, what: str) -> None: ...
