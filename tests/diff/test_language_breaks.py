"""The rules that only some languages have for what a name or a call may be."""

import pytest

from tests.support.diffs import shared_repository, told

CODE = """
--- py/lib.py
import os
from enum import Enum

class Colour(Enum):
    RED = 1
    BLUE = 2

def send(to, *, retries=0):
    return os.getpid()

def log(message, level=0, **extra):
    return message

def fast_path():
    return 1

class Box:
    def seal_up(self):
        return 1
--- py/other.py
class Box:
    def seal_up(self):
        return 2

Box().seal_up()
--- py/app.py
import lib
from lib import Box, Colour, log, send

try:
    from lib import fast_path
except ImportError:
    fast_path = None

def run():
    send("a", retries=1)
    send("b")
    log("a", user=1)
    log("a", 2)
    if hasattr(lib, "fast_path"):
        lib.fast_path()
    return Colour.BLUE, Box().seal_up()
--- go/go.mod
module example.com/app
--- go/util/util.go
package util

import "strings"

func Pair() (int, int) { return 1, 2 }

func Sum(a int) int { return a }

func Up(s string) string { return strings.ToUpper(s) }
--- go/util/os_linux.go
//go:build linux

package util

func Home() string { return "/home" }
--- go/util/os_windows.go
//go:build windows

package util

func Home() string { return "C:" }
--- go/main.go
package main

import "example.com/app/util"

func main() {
	util.Sum(1)
	util.Home()
}
--- go/level/level.go
package level

func Info(text string) {}
--- go/banner/banner.go
package banner

import "example.com/app/level"
import "github.com/prometheus/common/version"

func Show() { level.Info(version.Info()) }
--- go/hosts/hosts.go
package hosts

func toHostname() string { return "" }
--- go/hosts/hosts_test.go
package hosts

import . "github.com/onsi/gomega"

func check() { Expect(toHostname()) }
--- ts/lib/user.ts
export interface User {
  name: string;
  email: string;
}
export enum Role { Admin, Guest }
export function load(id: string): User { return { name: id, email: id }; }
--- ts/lib/dates.ts
export function today() { return 1; }
--- ts/lib/index.ts
export { load, Role } from "./user";
export * from "./dates";
--- ts/page.ts
import { load, Role, today } from "./lib";

export function page() {
  const user = load("a");
  today();
  return [user.email, Role.Guest];
}
--- ts/ports.ts
let port = 1;

export function address(server: any) {
  return `localhost:${port}`;
}
--- js/lib.js
exports.readPrivateKey = function readPrivateKey() {};
--- js/bin.js
const { readPrivateKey } = require("./built/lib");
--- java/Greeter.java
class Greeter {
    private String name;

    String greet() {
        return "Hello " + name;
    }
}
--- java/Notifier.java
class Notifier {
    private boolean verbose;

    boolean verbose() { return verbose; }

    boolean quiet() { return !verbose(); }
}
--- java/Main.java
class Main {
    boolean run(Notifier notifier) { return notifier.verbose(); }
}
--- kt/Shop.kt
package shop

enum class Size { SMALL, LARGE }
data class Item(val name: String, val price: Int)
class Till {
    fun ring(item: Item, times: Int = 1): Int = item.price
    fun each(step: Int, action: (Int) -> Unit) {}
}
fun Item.label(): String = name
--- kt/Main.kt
package shop

fun main() {
    val item = Item("a", 1)
    Till().ring(item, times = 2)
    Till().each(1) { println(it) }
    println(item.label())
    println(Size.LARGE)
}
--- php/Cart.php
<?php
namespace App;

class Cart {
    const LIMIT = 3;
    public function total($tax) { return 0; }
    public static function make() { return new Cart(); }
}
function cart_label($cart) { return "a"; }
--- php/run.php
<?php
use App\\Cart;

$cart = new Cart();
$cart->total(1);
Cart::make();
echo Cart::LIMIT;
\\App\\cart_label($cart);
--- rb/cart.rb
class Basket
  LIMIT = 3
  attr_reader :owner

  def total(tax)
    0
  end

  def ship(to, speed: 1)
    to
  end

  def tag(name, options = {})
    name
  end
end
--- rb/run.rb
require_relative "cart"

basket = Basket.new
basket.total(1)
basket.ship("a", speed: 2)
basket.tag("a", colour: 1)
puts Basket::LIMIT
puts basket.owner
--- rb/adapters.rb
class Rack
end

module Helpers
  def upload_fixture
  end
end
--- rb/docker.rb
module Images
  def prune
    [:prune, *filter_args]
  end
end

class Docker
  include Images

  def filter_args = []
end
--- rb/registry.rb
register rack: [:Rack, "rack"]
autoload_all "adapters",
             Rack: "rack"
--- rb/upload_spec.rb
describe "uploads" do
  it { expect(upload_fixture).to be }
end
--- ex/cart.ex
defmodule Shop.Cart do
  def total(cart), do: cart
  def add(cart, item), do: [item | cart]
  def tag(cart, name), do: {cart, name}
end
--- ex/run.ex
defmodule Shop.Run do
  alias Shop.Cart

  def run do
    Cart.total([])
    [] |> Cart.add(1)
    Cart.tag([], colour: 1)
  end
end
--- c/list.h
#define LIST_MAX 3
struct list { int size; int room; };
int list_push(struct list *list, int item);
--- c/list.c
#include "list.h"
int list_push(struct list *list, int item) { return list->room; }
--- c/main.c
#include "list.h"
int main(void) {
    struct list list;
    list_push(&list, LIST_MAX);
    return list.size;
}
--- cpp/shape.hpp
class Shape {
public:
    int area(int scale);
    int sides() { return 3; }
};
--- cpp/shape.cpp
#include "shape.hpp"
int Shape::area(int scale) { return scale; }
--- cpp/draw.cpp
#include "shape.hpp"
int draw() {
    Shape shape;
    shape.area(1);
    return shape.sides();
}
--- cs/Bill.cs
namespace Billing;

public enum State { Open, Paid }
public class Bill
{
    public int Cents { get; set; }
    public int Tax(int rate) => rate;
}
public static class Bills
{
    public static int Twice(this Bill bill, int by) => by;
}
--- cs/Use.cs
using Billing;

class Use
{
    State Run()
    {
        var bill = new Bill { Cents = 1 };
        bill.Tax(rate: 2);
        bill.Twice(2);
        return State.Paid;
    }
}
--- sh/lib.sh
say_hello() { echo hello; }
--- sh/run.sh
#!/bin/bash
source ./lib.sh
say_hello
"""
FAST_PATH = "def fast_path():\n    return 1\n"
BOX = "class Box:\n    def seal_up(self):\n        return 1\n"
RUBY_TOTAL = "  def total(tax)\n    0\n  end\n"

CASES = {
    "Python: an enum member is removed": (
        [("py/lib.py", "    BLUE = 2\n")],
        {"error symbol removed Colour.BLUE": ["app.py:16"]},
    ),
    "Python: a keyword-only parameter is renamed": (
        [("py/lib.py", "retries=0", "tries=0")],
        {"error parameter changed send": ["app.py:10"]},
    ),
    "Python: it becomes required": (
        [("py/lib.py", "retries=0", "retries")],
        {"error parameter changed send": ["app.py:11"]},
    ),
    "Python: a parameter becomes keyword-only": (
        [("py/lib.py", "message, level", "message, *, level")],
        {"error parameter changed log": ["app.py:13"]},
    ),
    "Python: **kwargs takes no argument by position": (
        [("py/lib.py", "level=0, ")],
        {"error parameter changed log": ["app.py:13"]},
    ),
    "Python: *args takes no keyword": (
        [("py/lib.py", "**extra", "*extra")],
        {"error parameter changed log": ["app.py:12"]},
    ),
    "Python: **kwargs takes over a keyword": ([("py/lib.py", "*, retries=0", "**options")], {}),
    "Python: an import is removed and still used": (
        [("py/lib.py", "import os\n")],
        {"error symbol removed os": ["lib.py:8"]},
    ),
    "Python: an imported class is still used": (
        [("py/app.py", "Box, Colour", "Box")],
        {"error symbol changed Colour": ["app.py:16"]},
    ),
    "Python: code is ready for what is removed": (
        [("py/lib.py", FAST_PATH)],
        {"warning symbol removed fast_path": ["app.py:5?", "app.py:15?"]},
    ),
    "Python: a class with a namesake is removed": (
        [("py/lib.py", BOX)],
        {"error symbol removed Box": ["app.py:2", "app.py:16"]},
    ),
    "Go: one call gives several arguments": (
        [("go/util/util.go", "Sum(a int)", "Sum(a, b int)"), ("go/main.go", "Sum(1)", "Sum(util.Pair())")],
        {},
    ),
    "Go: one platform loses a function": (
        [("go/util/os_windows.go", 'func Home() string { return "C:" }')],
        {},
    ),
    "Go: an import is removed and still used": (
        [("go/util/util.go", 'import "strings"\n')],
        {"error symbol removed strings": ["util.go:8"]},
    ),
    "Go: a package is removed, and the mended line calls a library's namesake": (
        [
            ("go/level/level.go",),
            ("go/banner/banner.go", 'import "example.com/app/level"\n'),
            ("go/banner/banner.go", "level.Info", "print"),
        ],
        {},
    ),
    "Go: a function is removed, and its user imports all of a library's names": (
        [("go/hosts/hosts.go", 'func toHostname() string { return "" }')],
        {"warning symbol removed toHostname": ["hosts_test.go:5?"]},
    ),
    "Go: the module is renamed": (
        [("go/go.mod", "example.com/app", "example.com/shop")],
        {
            "error symbol changed Sum": ["main.go:6"],
            "error symbol changed Info": ["banner.go:6"],
            "warning symbol changed Home": ["main.go:7?"],
        },
    ),
    "TypeScript: an interface loses a member": (
        [("ts/lib/user.ts", "  email: string;\n"), ("ts/lib/user.ts", ", email: id")],
        {"error field removed User.email": ["page.ts:6"]},
    ),
    "TypeScript: an enum loses a member": (
        [("ts/lib/user.ts", ", Guest")],
        {"error field removed Role.Guest": ["page.ts:6"]},
    ),
    "TypeScript: a barrel drops a name": (
        [("ts/lib/index.ts", "load, ")],
        {"error symbol changed load": ["page.ts:1", "page.ts:4"]},
    ),
    "TypeScript: a barrel drops a module": (
        [("ts/lib/index.ts", 'export * from "./dates";\n')],
        {"error symbol changed today": ["page.ts:1", "page.ts:5"]},
    ),
    "TypeScript: a barrel passes on all of a module": ([("ts/lib/index.ts", "{ load, Role }", "*")], {}),
    "TypeScript: an optional parameter is added": (
        [("ts/lib/user.ts", "id: string", "id: string, fresh?: boolean")],
        {},
    ),
    "TypeScript: a module's variable becomes a local one": (
        [
            ("ts/ports.ts", "let port = 1;\n"),
            ("ts/ports.ts", "any) {", "any) {\n  let { id: port } = server;"),
        ],
        {},
    ),
    "JavaScript: a function is removed, and its built copy is imported": (
        [("js/lib.js",)],
        {"warning symbol removed readPrivateKey": ["bin.js:1?"]},
    ),
    "Java: a field becomes a parameter": (
        [("java/Greeter.java", "    private String name;\n"), ("java/Greeter.java", "()", "(String name)")],
        {},
    ),
    "Java: a field becomes another method's variable": (
        [("java/Greeter.java", "private String name;", 'void reset() { String name = ""; }')],
        {"error field removed Greeter.name": ["Greeter.java:5"]},
    ),
    "Java: a method is removed, and a field keeps its name": (
        [("java/Notifier.java", "    boolean verbose() { return verbose; }\n")],
        {"error symbol removed Notifier.verbose": ["Main.java:2", "Notifier.java:5"]},
    ),
    "Kotlin: an enum loses a member": (
        [("kt/Shop.kt", ", LARGE")],
        {"error symbol removed Size.LARGE": ["Main.kt:8"]},
    ),
    "Kotlin: a data class gains a property": (
        [("kt/Shop.kt", "val price: Int", "val price: Int, val stock: Int")],
        {"error parameter changed Item.constructor": ["Main.kt:4"]},
    ),
    "Kotlin: a named parameter is renamed": (
        [("kt/Shop.kt", "times: Int", "count: Int")],
        {"error parameter changed Till.ring": ["Main.kt:5"]},
    ),
    "Kotlin: an optional parameter comes before a trailing lambda": (
        [("kt/Shop.kt", "step: Int, ", "step: Int, from: Int = 0, ")],
        {},
    ),
    "Kotlin: an extension is removed": (
        [("kt/Shop.kt", "fun Item.label(): String = name\n")],
        {"error symbol removed label": ["Main.kt:7"]},
    ),
    "PHP: a method is renamed": (
        [("php/Cart.php", "function make", "function create")],
        {"error symbol renamed Cart.make": ["run.php:6"]},
    ),
    "PHP: a constant is removed": (
        [("php/Cart.php", "    const LIMIT = 3;\n")],
        {"error symbol removed Cart.LIMIT": ["run.php:7"]},
    ),
    "PHP: a parameter is added": (
        [("php/Cart.php", "$tax", "$tax, $tip")],
        {"error parameter changed Cart.total": ["run.php:5"]},
    ),
    "PHP: a method's name changes its case": ([("php/Cart.php", "function total", "function Total")], {}),
    "PHP: the namespace is renamed": (
        [("php/Cart.php", "namespace App", "namespace Shop")],
        {
            "error symbol changed Cart": ["run.php:4", "run.php:6", "run.php:7"],
            "error symbol changed cart_label": ["run.php:8"],
        },
    ),
    "Ruby: a method is removed": (
        [("rb/cart.rb", RUBY_TOTAL)],
        {"error symbol removed Basket.total": ["run.rb:4"]},
    ),
    "Ruby: it becomes an alias": ([("rb/cart.rb", RUBY_TOTAL, "  alias total ship\n")], {}),
    "Ruby: a constant is removed": (
        [("rb/cart.rb", "  LIMIT = 3\n")],
        {"error symbol removed Basket.LIMIT": ["run.rb:7"]},
    ),
    "Ruby: a reader is removed": (
        [("rb/cart.rb", "  attr_reader :owner\n")],
        {"error field removed Basket.owner": ["run.rb:8"]},
    ),
    "Ruby: a keyword becomes required": (
        [("rb/cart.rb", "speed: 1", "speed: 1, by:")],
        {"error parameter changed Basket.ship": ["run.rb:5"]},
    ),
    "Ruby: a class is removed, and a registry has its name": (
        [("rb/adapters.rb", "class Rack\nend\n")],
        {"warning symbol removed Rack": ["registry.rb:1?", "registry.rb:3?"]},
    ),
    "Ruby: a helper is removed, and a block calls it": (
        [("rb/adapters.rb", "  def upload_fixture\n  end\n")],
        {"warning symbol removed Helpers.upload_fixture": ["upload_spec.rb:2?"]},
    ),
    "Ruby: a method is removed, and a mixin calls it": (
        [("rb/docker.rb", "  def filter_args = []\n")],
        {"warning symbol removed Docker.filter_args": ["docker.rb:3?"]},
    ),
    "Ruby: keywords become a hash": ([("rb/cart.rb", "speed: 1", "options = {}")], {}),
    "Ruby: a block parameter is added": ([("rb/cart.rb", "total(tax)", "total(tax, &block)")], {}),
    "Elixir: a function is renamed": (
        [("ex/cart.ex", "def total", "def sum")],
        {"error symbol renamed Shop.Cart.total": ["run.ex:5"]},
    ),
    "Elixir: a parameter is added": (
        [("ex/cart.ex", "add(cart, item)", "add(cart, item, count)")],
        {"error parameter changed Shop.Cart.add": ["run.ex:6"]},
    ),
    "Elixir: one with a default is added": (
        [("ex/cart.ex", "add(cart, item)", "add(cart, item, count \\\\ 1)")],
        {},
    ),
    "Elixir: a function is delegated": (
        [("ex/cart.ex", "def total(cart), do: cart", "defdelegate total(cart), to: Enum, as: :sum")],
        {},
    ),
    "C: a parameter is added": (
        [(f"c/list.{kind}", "int item", "int item, int at") for kind in "ch"],
        {"error parameter changed list_push": ["main.c:4"]},
    ),
    "C: a field is removed": (
        [("c/list.h", " int size;")],
        {"error field removed list.size": ["main.c:5"]},
    ),
    "C: a macro is removed": (
        [("c/list.h", "#define LIST_MAX 3\n")],
        {"error symbol removed LIST_MAX": ["main.c:4"]},
    ),
    "C: a definition is removed, and its prototype stays": (
        [("c/list.c", "int list_push(struct list *list, int item) { return list->room; }\n")],
        {"error symbol removed list_push": ["main.c:4", "list.h:3?"]},
    ),
    "C++: the header gives a new parameter its default": (
        [
            ("cpp/shape.hpp", "int scale", "int scale, int pad = 0"),
            ("cpp/shape.cpp", "int scale", "int scale, int pad"),
        ],
        {},
    ),
    "C++: a method is renamed": (
        [("cpp/shape.hpp", "sides", "edges")],
        {"error symbol renamed Shape.sides": ["draw.cpp:5"]},
    ),
    "C#: an enum loses a member": (
        [("cs/Bill.cs", ", Paid")],
        {"error field removed State.Paid": ["Use.cs:10"]},
    ),
    "C#: a property in an initializer is renamed": (
        [("cs/Bill.cs", "Cents", "Amount")],
        {"error field renamed Bill.Cents": ["Use.cs:7"]},
    ),
    "C#: a named parameter is renamed": (
        [("cs/Bill.cs", "rate", "share")],
        {"error parameter changed Bill.Tax": ["Use.cs:8"]},
    ),
    "C#: an extension gains a parameter": (
        [("cs/Bill.cs", "int by)", "int by, int more)")],
        {"error parameter changed Bills.Twice": ["Use.cs:9"]},
    ),
    "C#: a method becomes an extension": (
        [
            ("cs/Bill.cs", "    public int Tax(int rate) => rate;\n"),
            (
                "cs/Bill.cs",
                "=> by;\n",
                "=> by;\n    public static int Tax(this Bill bill, int rate) => rate;\n",
            ),
        ],
        {},
    ),
    "C#: the namespace is renamed": (
        [("cs/Bill.cs", "namespace Billing", "namespace Invoicing")],
        {"error symbol changed Bill": ["Use.cs:7"], "error symbol changed State": ["Use.cs:5", "Use.cs:10"]},
    ),
    "shell: a function is renamed": (
        [("sh/lib.sh", "say_hello", "greet")],
        {"error symbol renamed say_hello": ["run.sh:3"]},
    ),
    "shell: a sourced file is removed": (
        [("sh/lib.sh",)],
        {"error file removed sh/lib.sh": ["run.sh:2"], "error symbol removed say_hello": ["run.sh:3"]},
    ),
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    yield from shared_repository(tmp_path_factory, CODE)


@pytest.mark.parametrize("case", CASES)
def test_an_edit_breaks_these_lines_and_no_others(repository, case):
    edits, breaks = CASES[case]
    assert told(repository.diff(*edits)) == breaks
