from tests.support.build import build, named_edges

BOUND = """
--- compose.yaml
services:
  queue: {build: queue, environment: {MQ_HOST: a, RS_PORT: b, FIG_PORT: c, LEFT_OVER: d}}
  cart: {build: cart, environment: {CART_LIMIT: a, KO_LIMIT: b, CARTS: c}}
  shop: {build: shop, environment: {SHOP_LIMIT: a, FLASK_LIMIT: b, OWN_SIZE: c, OWNER_SIZE: d}}
  web: {build: web, environment: {pool__size: a, WEB_SIZE: b}}
--- queue/Dockerfile
FROM rust
COPY . .
CMD ["cargo", "run"]
--- queue/Cargo.toml
[package]
name = "queue"
[dependencies]
envy = "0.4"
config = "0.14"
figment = "0.10"
--- queue/src/main.rs
use figment::providers::Env;
struct Broker { host: String }
fn main() {
    envy::prefixed("MQ_").from_env::<Broker>().unwrap();
    config::Environment::with_prefix("rs").separator("_");
    Env::prefixed("FIG_");
}
--- cart/Dockerfile
FROM golang
COPY . .
CMD ["go", "run", "."]
--- cart/go.mod
module cart
--- cart/main.go
package main
import (
    "github.com/knadh/koanf/providers/env"
    "github.com/spf13/viper"
)
func main() {
    v := viper.New()
    v.SetEnvPrefix("cart")
    env.Provider("KO_", ".", nil)
}
--- shop/Dockerfile
FROM python
COPY . .
CMD ["python", "app.py"]
--- shop/app.py
import dynaconf, flask, binder
dynaconf.Dynaconf(envvar_prefix="SHOP")
flask.Flask("a").config.from_prefixed_env()
binder.fill("OWN_")
--- web/Dockerfile
FROM node
COPY . .
CMD ["node", "app.js"]
--- web/app.js
const nconf = require("nconf");
nconf.argv().env("__");
const { size } = nconf.get("pool");
require("yargs").env("WEB");
"""


def test_variables_that_a_library_binds_by_prefix_are_read(tmp_path):
    graph = build(tmp_path, BOUND).graph
    read = {name for _, name in named_edges(graph, "READS_ENV")}
    assert read == {
        "MQ_HOST",
        "RS_PORT",
        "FIG_PORT",
        "CART_LIMIT",
        "KO_LIMIT",
        "SHOP_LIMIT",
        "FLASK_LIMIT",
        "WEB_SIZE",
    }
    unread = {id.rpartition(":")[2] for id in graph.nodes if id.startswith("finding:unread-variable:")}
    assert unread == {"LEFT_OVER", "CARTS", "OWNER_SIZE"}


USED = """
--- main.py
from schemas import User, Order
from plain import *
if __name__ == "__main__":
    User(), Order()
--- plain.py
NOT_A_SETTING = 1
--- schemas.py
import flask_marshmallow, orm
ma = flask_marshmallow.Marshmallow()
Base = orm.declarative_base()
spare = orm.declarative_base()
class Plain: ...
class User(ma.Schema, Plain): ...
class Order(Base): ...
--- config/settings.py
import os
from .mail import EMAIL_HOST
if os.getenv("LDAP"):
    from .ldap import *
--- config/mail.py
EMAIL_HOST = "a"
NOT_IMPORTED = 1
--- config/ldap.py
from .tls import *
AUTH_LDAP_URI = "a"
def unused_helper(): ...
--- config/tls.py
from .ldap import *
AUTH_LDAP_TLS = True
--- tool.yaml
hooks: [./hooks/after-build.py, main.py, plain.py]
--- hooks/after-build.py
def on_built(): ...
--- other/after-build.py
def namesake(): ...
--- api/package.json
{"name": "api", "private": true, "scripts": {"start": "node index.js"}}
--- api/index.js
console.log(1);
--- api/knexfile.js
module.exports = { development: { migrations: { stub: "lib/stub_file.js" } } };
--- api/lib/stub_file.js
exports.up = function () {};
--- api/lib/old.js
exports.forgotten = function () {};
"""


def test_what_settings_bases_and_configuration_use_is_not_dead(tmp_path):
    graph = build(tmp_path, USED).graph
    symbols = (node.properties for node in graph.nodes.values() if node.label == "Symbol")
    dead = {symbol["name"] for symbol in symbols if symbol.get("reachable") is False}
    assert dead == {"NOT_A_SETTING", "spare", "NOT_IMPORTED", "unused_helper", "namesake", "forgotten"}
    referenced = {target for _, target in named_edges(graph, "REFERENCES")}
    assert {"ma", "Base"} <= referenced
    assert "Plain" not in referenced


def test_a_model_whose_base_is_made_by_a_decorator_has_its_table(tmp_path):
    fixture = """
        --- models.py
        from sqlalchemy.orm import Session, as_declarative
        @as_declarative()
        class Base: ...
        class Guest(Base):
            __tablename__ = "guests"
        def first(db: Session):
            return db.query(Guest).first()
        """
    graph = build(tmp_path, fixture).graph
    assert named_edges(graph, "READS_TABLE") == {("first", "guests")}


def test_the_script_beside_a_function_json_is_an_entry_point(tmp_path):
    fixture = """
        --- package.json
        {"private": true}
        --- Info/function.json
        {"bindings": []}
        --- Info/index.ts
        export default function start() {}
        --- Other/index.ts
        export default function idle() {}
        """
    nodes = build(tmp_path, fixture).graph.nodes.values()
    entries = {
        node.properties["name"] for node in nodes if node.label == "Symbol" and "entry" in node.properties
    }
    assert entries == {"start"}
