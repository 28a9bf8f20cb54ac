"""Ordinary, correct setups yield no finding and no dead code, while the faults beside them still do."""

from tests.support import clusters
from tests.support.build import build

API = """
--- go.mod
module shop
--- docs/v1-api.yaml
openapi: 3.0.0
servers: [{url: /api/1.0}]
paths:
  /users: {get: {}}
--- docs/v2-api.yaml
openapi: 3.0.0
servers: [{url: /api/v2}]
paths:
  /users: {get: {}, post: {}, delete: {}}
  /carts: {$ref: carts.yaml}
  /orders: {get: {}, post: {}}
  /coupons: {get: {}}
  /files/recent: {get: {}}
--- docs/v2-earlier-api.yaml
openapi: 3.0.0
servers: [{url: /api/v2}]
paths:
  /users: {get: {}, patch: {}}
--- coupons.go
package main
var table = map[string]int{"/coupons": 1}
--- main.go
package main
import "github.com/labstack/echo/v4"
func ok(c echo.Context) error { return nil }
func later(c echo.Context) error { return c.NoContent(http.StatusNotImplemented) }
func main() {
	e := echo.New()
	removed := func(c echo.Context) error {
		return c.NoContent(http.StatusGone)
	}
	e.GET("/api/ping", ok)
	e.GET("/api/auth/github", ok)
	e.GET("/api/1.0/users", ok)
	e.PUT("/api/1.0/users/icon", removed)
	e.PUT("/api/1.0/users/name", later)
	e.GET("/api/v2/users", ok)
	e.POST("/api/v2/users", ok)
	e.GET("/api/v2/users/me", ok)
	e.GET("/api/v2/orders", ok)
	e.POST("/api/v2/orders", ok)
	e.GET("/api/v2/carts", ok)
	e.GET("/api/v2/healthz", ok)
	e.GET("/api/v2/internal/reindex", ok)
	e.Any("/api/v2/files/*", ok)
	e.GET("/api/v3/users/all", ok)
}
"""

CODE = """
--- app/__main__.py
print()
--- app/export.py
def rows(): ...
def forgotten(): ...
for row in rows():
    print(row)
--- app/unused.py
def make(): ...
CACHE = make()
--- web/package.json
{"main": "main.ts"}
--- web/main.ts
import { render } from "ui";
import theme from "./theme";
const hooks = { mounted() {} };
const helpers = { spare() {} };
render({ ...theme }, hooks);
--- web/theme.ts
export default <Theme>{ components: { Modal: { styles: () => ({}) } } };
--- Roles.java
interface Roles { void remove(); int count(); int spare(); }
--- Main.java
class Main implements Roles {
    public static void main(String[] a) { Roles roles = new Main(); roles.remove(); }
    @Override public void remove() { count(); }
    @Override public int count() { return 0; }
    @Override public int spare() { return 0; }
}
"""


def properties(built, label):
    return [node.properties for node in built.graph.nodes.values() if node.label == label]


def test_drift_is_judged_within_what_each_file_describes(tmp_path):
    assert {finding["message"] for finding in properties(build(tmp_path, API), "Finding")} == {
        "v2-api.yaml has DELETE /api/v2/users, and no route serves it.",
        "GET /api/v2/users/me is served, and v2-api.yaml lacks it.",
    }


def test_switches_snapshots_and_samples_are_no_faults(tmp_path):
    def workload(name, **variables):
        env = [{"name": key, "value": value} for key, value in variables.items()]
        return clusters.workload(name, image=f"acme/{name}", env=env) + clusters.service(name)

    real = workload("web", LOG_HOSTNAME="false", CACHE_HOST="cache", CACHE_ENABLED="false", PAY_HOST="pay")
    snapshot = clusters.files(chart__snapshots__one=workload("golden", MAIL_HOST="mail"))
    fixture = clusters.files(k8s__all=real, examples__one=workload("sample", MAIL_HOST="mail"))
    built = build(tmp_path, fixture + snapshot + "\n# Source: shop/templates/web.yaml\n")
    assert {finding["subject"] for finding in properties(built, "Finding")} == {"pay"}
    assert {service["name"] for service in properties(built, "Service")} == {"web", "sample"}


def test_scripts_options_and_implemented_methods_are_not_dead(tmp_path):
    symbols = properties(build(tmp_path, CODE), "Symbol")
    functions = [symbol for symbol in symbols if symbol["kind"] in ("function", "method")]
    assert {"styles", "mounted"} <= {symbol["name"] for symbol in functions}
    dead = {symbol["qualified_name"] for symbol in functions if symbol.get("reachable") is False}
    assert dead == {"forgotten", "make", "helpers.spare", "Roles.spare"}
