from tests.support.build import build

PROJECT = """
--- kg.toml
[[libraries.plugins.called_by_framework]]
base = "Plugin"
methods = ["on_*"]
--- shop/management/commands/purge.py
from django.core.management.base import BaseCommand
def old_orders(): ...
class Command(BaseCommand):
    def handle(self): old_orders()
--- shop/plugins.py
class Plugin: ...
class Audit(Plugin):
    def on_start(self): ...
    def unused(self): ...
--- db/versions/a1_orders.py
def upgrade(): ...
--- web/cache.ts
import { Injectable } from "@nestjs/common";
@Injectable() export class Cache { onModuleInit() {} clear() {} }
--- web/app/cart/page.tsx
export default function Cart() {}
function helper() {}
--- Beans.java
import org.springframework.context.annotation.*;
@Configuration class Beans { @Bean Object clock() { return null; } }
--- Mailer.cs
class Mailer : BackgroundService { protected override void ExecuteAsync() {} }
--- tests/test_commands.py
from django.core.management.base import BaseCommand
class Fake(BaseCommand): ...
"""


def test_what_a_framework_finds_is_an_entry_point(tmp_path):
    nodes = build(tmp_path, PROJECT).graph.nodes.values()
    symbols = {node.properties["qualified_name"]: node.properties for node in nodes if node.label == "Symbol"}
    handlers = "Command Command.handle Mailer Mailer.ExecuteAsync"
    hooks = "Audit Audit.on_start upgrade Cache Cache.onModuleInit Cart Beans Beans.clock"
    assert {name: symbol["entry"] for name, symbol in symbols.items() if "entry" in symbol} == (
        dict.fromkeys(handlers.split(), "handler") | dict.fromkeys(hooks.split(), "framework")
    )
    assert symbols["old_orders"]["reachable"] is True
    assert symbols["Audit.unused"]["reachable"] is False


DYNAMIC = """
--- main.py
import library
from rest_framework import serializers
class Events:
    def dispatch(self, kind): getattr(self, f"on_{kind}")()
    def on_paid(self): ...
    def never_sent(self): ...
class Codec:
    def dump(self): ...
class Checks:
    def validate_name(self): ...
class Form(Checks, serializers.Serializer): ...
if __name__ == "__main__":
    Events().dispatch(library.run(Form(), codec=Codec))
"""


def test_what_may_be_called_by_a_computed_name_or_by_a_library_is_not_dead(tmp_path):
    nodes = build(tmp_path, DYNAMIC).graph.nodes.values()
    dead = [node.properties["name"] for node in nodes if node.properties.get("reachable") is False]
    assert dead == ["never_sent"]
