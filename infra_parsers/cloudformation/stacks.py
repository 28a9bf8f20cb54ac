"""A template with its inputs. Each value is evaluated when it is first needed."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from graph_model.deployment import UNKNOWN
from graph_model.holes import has_hole
from graph_model.place import Place
from graph_model.secrets import REDACTED
from infra_parsers.cloudformation import intrinsics, macros, sam
from infra_parsers.cloudformation import values as v
from infra_parsers.cloudformation.account import Account
from infra_parsers.cloudformation.catalog import entry_of
from infra_parsers.cloudformation.locations import nested_template
from infra_parsers.cloudformation.values import Origin, Value

MAX_NESTING = 10
MAX_NESTED_STACKS = 500

NESTING_TYPES = ("AWS::CloudFormation::Stack", "AWS::Serverless::Application")
_SLOT = re.compile(r"\{([\w.]+)\}|\?")
_PARTITIONS = {"cn-": "aws-cn", "us-gov-": "aws-us-gov"}


class Stack:
    def __init__(
        self, account: Account, file: str, template: Value, label: str, name: str, region: str,
        inputs: dict[str, Value], parent: "Stack | None" = None,
    ) -> None:  # fmt: skip
        self.account = account
        self.file = file
        self.label = label  # What the addresses of its resources start with.
        self.name = name
        self.region = region or account.hole("AWS_REGION")
        self.template = template
        self.inputs = inputs
        self.parent = parent
        self.stage: str = parent.stage if parent else ""  # Left out of the names of its services.
        self._declarations: dict[str, Declaration] | None = None

    @property
    def declarations(self) -> dict[str, "Declaration"]:
        """Whatever their conditions."""
        if self._declarations is None:
            self._declarations = {}
            self._declarations |= {
                name: Declaration(self, name, body)
                for name, body in sam.expand(self, macros.section(self, "Resources")).items()
                if v.text_at(body, "Type")
            }
        return self._declarations

    @cached_property
    def outputs(self) -> dict[str, Any]:
        return macros.section(self, "Outputs")

    @cached_property
    def conditions(self) -> dict[str, Any]:
        return macros.section(self, "Conditions")

    def of_type(self, *types: str) -> list["Declaration"]:
        return [declaration for declaration in self.declarations.values() if declaration.type in types]

    def walk(self) -> Iterator["Stack"]:
        yield self
        for declaration in self.of_type(*NESTING_TYPES):
            if nested := declaration.nested():
                yield from nested.walk()

    def evaluate(self, value: Value) -> Value:
        return intrinsics.evaluate(self, value)

    def place(self, value: Value) -> Place:
        return v.place_of(value) or Place(self.file)

    def condition(self, name: Value) -> bool | None:
        """None when it is unknown."""
        if not isinstance(name, str) or name not in self.conditions:
            self.undefined(name, "condition")
            return None
        place = self.place(name)
        result = self.account.once(
            (self, "condition", name),
            place,
            lambda: self.evaluate(self.conditions[name]),
            f"condition {name}",
        )
        return intrinsics.truth(result)

    def allows(self, body: Value) -> bool | None:
        """Whether the condition of a resource or an output holds."""
        name = v.at(body, "Condition")
        return True if name is None else self.condition(name)

    def output(self, key: str) -> Value:
        body = self.outputs.get(key)
        if body is None or self.allows(body) is False:
            return None
        value = v.at(body, "Value")
        return self.account.once((self, "output", key), self.place(value), lambda: self.evaluate(value))

    def exports(self) -> Iterator[tuple[str, str]]:
        """Each name with the key of its output."""
        for key, body in self.outputs.items():
            name = self.evaluate(v.at(body, "Export", "Name"))
            if isinstance(name, str) and self.allows(body) is not False:
                yield name, key

    def ref(self, name: str) -> Value:
        if name in v.map_at(self.template, "Parameters"):
            return self.account.once(
                (self, "parameter", name), self.place(name), lambda: self._parameter(name)
            )
        if name.startswith("AWS::"):
            return self.pseudo_parameter(name)
        if declaration := self.declarations.get(name):
            return declaration.marked(declaration.fill(declaration.entry.ref))
        return self._generated(name)

    def attribute(self, name: str, attribute: str) -> Value:
        declaration = self.declarations.get(name)
        return declaration.attribute(attribute) if declaration else self._generated(name)

    def pseudo_parameter(self, name: str) -> Value:
        partition = next((one for start, one in _PARTITIONS.items() if self.region.startswith(start)), "aws")
        fixed = {
            "AWS::NoValue": None,
            "AWS::Region": self.region,
            "AWS::StackName": self.name,
            "AWS::Partition": partition,
            "AWS::URLSuffix": "amazonaws.com.cn" if partition == "aws-cn" else "amazonaws.com",
            "AWS::AccountId": self.account.hole("AWS_ACCOUNT_ID"),
        }
        return fixed.get(name, UNKNOWN)

    def undefined(self, name: Value, what: str) -> None:
        if v.known(name):
            message = f"the template has no {what} named {name}"
            self.account.report(self.place(name), "undefined name", message)

    def _generated(self, name: str) -> Value:
        """A resource that a transform adds is taken for the one that it is added for."""
        if owner := self._owner_of(name):
            return owner.marked(UNKNOWN)
        if not v.at(self.template, "Transform"):
            self.undefined(name, "parameter or resource")
        return UNKNOWN

    def _owner_of(self, name: str) -> "Declaration | None":
        """As SAM's function `Orders` is of `OrdersUrl` and `OrdersAliaslive`, though not of `OrdersRole`."""
        owners = [one for one in self.declarations.values() if one.type.startswith(sam.PREFIX)]
        if aliased := next((one for one in owners if one.alias == name), None):
            return aliased
        owners = [one for one in owners if name.startswith(one.logical_id) and not name.endswith("Role")]
        return max(owners, key=lambda one: len(one.logical_id), default=None)

    def _parameter(self, name: str) -> Value:
        parameters = v.map_at(self.template, "Parameters")
        place = self.place(next(key for key in parameters if key == name))
        kind = v.text_at(parameters, name, "Type")
        value = v.at(self.inputs.get(name))
        allowed = v.list_at(parameters, name, "AllowedValues")
        if value is None:
            value = v.at(parameters, name, "Default")
        if value is None:
            value = allowed[0] if len(allowed) == 1 else self.account.hole(name, place)
        if isinstance(value, list):
            value = v.made_from(",".join(v.leaves(value)), value)
        if not isinstance(value, str):
            return UNKNOWN
        if kind.startswith("AWS::SSM::Parameter::Value"):
            value = v.with_origin(self.account.parameter(value, self.place(value)), v.origin_of(value))
        elif v.text_at(parameters, name, "NoEcho") == "true" and value:
            hidden = value if has_hole(value) else REDACTED
            return v.traced(hidden, replace(v.origin_of(value), secret=True))
        value = v.redacted(name, intrinsics.with_dynamic_references(self, value))
        if "List" in kind and isinstance(value, str) and (v.known(value) is not None or "," in value):
            return [v.made_from(item.strip(), value) for item in value.split(",")]
        return value


class Declaration:
    """A resource of a stack."""

    def __init__(self, stack: Stack, logical_id: str, body: Value) -> None:
        self.stack = stack
        self.logical_id = logical_id
        self.body = body
        self.type = str(v.text_at(body, "Type"))
        self.entry = entry_of(self.type)
        self.place = stack.place(logical_id)
        # A tool that writes the template may know the resource by another name.
        self.alias = v.text_at(body, "Metadata", sam.ALIAS)
        self.address = f"{stack.label}/{self.alias or logical_id}"
        self._nested: list[Stack | None] = []

    @property
    def exists(self) -> bool:
        return self.stack.allows(self.body) is not False

    @cached_property
    def written(self) -> dict[str, Any]:
        return macros.expanded(self.stack, v.map_at(self.body, "Properties"))

    @property
    def name(self) -> str:
        """The physical name. One that CloudFormation makes up is unknown."""
        return self.first(self.entry.name) or UNKNOWN

    def get(self, name: str) -> Value:
        if name not in self.written:
            return None
        return self.stack.account.once(
            (self, name),
            self.place,
            lambda: self.stack.evaluate(self.written[name]),
            f"{name} of {self.logical_id}",
        )

    def select(self, paths: str) -> list[Value]:
        steps = (path.split(".") for path in paths.split())
        return [match for head, *rest in steps for match in v.select(self.get(head), rest)]

    def first(self, paths: str) -> str:
        texts = (match for match in self.select(paths) if isinstance(match, str) and match)
        return next((v.unknown(text) if v.is_doubtful(text) else text for text in texts), "")

    def metadata(self, *keys: str) -> Value:
        return self.stack.evaluate(v.at(self.body, "Metadata", *keys))

    def fill(self, templates: str) -> str:
        """The first of the templates whose paths are all set, or else nothing."""
        for template in templates.split("|"):
            if all(self._slot(slot[1]) for slot in _SLOT.finditer(template)):
                return v.substitute(_SLOT, template, lambda slot: self._slot(slot[1]))
        return ""

    def marked(self, text: str) -> str:
        """A text that stands for this resource, and not for those that its name is made from."""
        return v.traced(text or UNKNOWN, Origin(v.origin_of(text).places, (self.address,)))

    def attribute(self, name: str) -> Value:
        if self.type in NESTING_TYPES:
            nested = self.nested()
            return (nested and nested.output(name.removeprefix("Outputs."))) or v.unknown()
        if self.type == "AWS::SSM::Parameter" and name == "Value":
            return self.get(name)
        template = self.entry.attributes.get(name)
        if template is None and name == "Arn" and self.entry.arn:
            template = "{arn}"
        # An attribute that is named like a property gives that property.
        return self.marked(self.fill(template) if template else "" if "." in name else self.first(name))

    def nested(self) -> Stack | None:
        if not self._nested:
            self._nested.append(None)  # For a condition or a location that needs the stack itself.
            self._nested[0] = self._nest() if self.exists else None
        return self._nested[0]

    def template_file(self) -> str | None:
        """Of a nested stack."""
        location = self.metadata("aws:asset:path") or self.get("TemplateURL") or self.get("Location")
        return nested_template(self.stack.account.tree, posixpath.dirname(self.place.file), location)

    def _nest(self) -> Stack | None:
        stack, account, file = self.stack, self.stack.account, self.template_file()
        callers = [stack]
        while callers[-1].parent:
            callers.append(callers[-1].parent)
        if file is None:
            message = f"the template of {self.logical_id} is not in the workspace; add its repository"
            account.report(self.place, "nested stack not read", message)
        elif any(caller.file == file for caller in callers):
            account.report(self.place, "cycle", f"{self.logical_id} nests a template that nests this one")
        elif len(callers) > MAX_NESTING or account.nested >= MAX_NESTED_STACKS:
            message = (
                f"more than {MAX_NESTED_STACKS} nested stacks, or more than {MAX_NESTING} levels of them"
            )
            account.report(Place(callers[-1].file), "too large", f"{message}; the others are not read")
        else:
            account.nested += 1
            given = macros.expanded(stack, v.map_at(self.written, "Parameters"))
            inputs: dict[str, Value] = {name: self._input(value) for name, value in given.items()}
            name = f"{stack.name}-{self.logical_id}-{account.hole(f'{self.address}-suffix')}"
            return Stack(account, file, account.read(file), self.address, name, stack.region, inputs, stack)
        return None

    def _input(self, value: Value) -> Value:
        return v.Deferred(lambda: self.stack.evaluate(value))

    def _slot(self, path: str | None) -> str:
        if path is None:
            return UNKNOWN
        if path == "arn":
            service, _, start = self.entry.arn.partition(":")
            slash = "/" if service == "ssm" and not self.name.startswith("/") else ""
            return self.fill(f"arn:{{partition}}:{service}:{{region}}:{{account}}:{start}{slash}{{name}}")
        pseudo = {"region": "AWS::Region", "account": "AWS::AccountId", "partition": "AWS::Partition"}
        if path in pseudo:
            return str(self.stack.pseudo_parameter(pseudo[path]))
        return self.name if path == "name" else self.first(path)
