"""Payloads that types, a .proto or an OpenAPI file describe."""

import msgspec
import pytest

from tests.support.build import build
from tests.support.diffs import shared_repository, told

FIXTURE = """
--- compose.yaml
services:
  stock: {build: stock}
  web:
    build: web
    environment: {STOCK_URL: "http://stock:8000"}
--- protos/stock.proto
syntax = "proto3";
package stock;
service Stock {
  rpc Reserve(Reservation) returns (Receipt);
  rpc Release(Reservation) returns (Receipt);
}
message Reservation {
  string item_id = 1;
  int32 count = 2;
  string unused = 3;
}
message Receipt { Price total_price = 1; }
message Price { int64 units = 1; }
--- stock/protos/stock.proto
syntax = "proto3";
package stock;
message Price { int64 units = 1; }
--- stock/Dockerfile
FROM python
COPY . .
--- stock/pyproject.toml
--- stock/server.py
import stock_pb2, stock_pb2_grpc
class Stock(stock_pb2_grpc.StockServicer):
    def Reserve(self, request, context):
        print(request.item_id)
        return stock_pb2.Receipt(total_price=stock_pb2.Price(units=request.count))
--- stock/api.py
from fastapi import FastAPI
from pydantic import BaseModel
app = FastAPI()
class Item(BaseModel):
    name: str
    tags: list[str] = []
@app.post("/items")
def add_item(item: Item) -> Item:
    return item
@app.post("/shelves")
def add_shelf(request): ...
--- stock/openapi.yaml
openapi: 3.0.0
paths:
  /items: {post: {}}
  /shelves:
    post:
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Shelf"}}}}
      responses:
        "201": {content: {application/json: {schema: {$ref: "#/components/schemas/Shelf"}}}}
components:
  schemas:
    Shelf:
      required: [id]
      properties:
        id: {type: string, readOnly: true}
        aisle: {type: integer}
        label: {type: string}
--- web/Dockerfile
FROM golang
COPY . .
--- web/go.mod
module web
--- web/main.go
package main
import ("bytes"; "encoding/json"; "net/http"; "os"; pb "example.com/stock")
type Local struct{ ItemId string }
func reserve(conn any, local Local) int64 {
    client := pb.NewStockClient(conn)
    receipt, _ := client.Reserve(nil, &pb.Reservation{ItemId: "a"})
    client.Release(nil, nil)
    print(local.ItemId)
    return receipt.GetTotalPrice().GetUnits()
}
func addItem() []string {
    body, _ := json.Marshal(map[string]any{"name": "a"})
    response, _ := http.Post(os.Getenv("STOCK_URL")+"/items", "", bytes.NewReader(body))
    var item struct{ Tags []string }
    json.NewDecoder(response.Body).Decode(&item)
    return item.Tags
}
func addShelf() string {
    body, _ := json.Marshal(map[string]any{"aisle": 1})
    response, _ := http.Post(os.Getenv("STOCK_URL")+"/shelves", "", bytes.NewReader(body))
    var shelf struct{ ID string }
    json.NewDecoder(response.Body).Decode(&shelf)
    return shelf.ID
}
"""
PROTO, API, SPEC, WEB = "protos/stock.proto", "stock/api.py", "stock/openapi.yaml", "web/main.go"
CASES = {
    "proto field removed": (
        [(PROTO, "  string item_id = 1;\n")],
        {"error payload removed Reservation.item_id": ["server.py:4", "main.go:6"]},
    ),
    "nested proto field renamed": (
        [(PROTO, "int64 units", "int64 cents")],
        {"error payload renamed Price.units": ["main.go:9"]},  # The server has its own copy.
    ),
    "RPC removed": (
        [(PROTO, "  rpc Release(Reservation) returns (Receipt);\n")],
        {"error rpc removed Stock/Release": ["main.go:7"]},
    ),
    "nothing that is used": (
        [
            (PROTO, "string unused = 3", "string note = 4"),
            (API, "    name: str\n", "    name: str\n    note: str = ''\n"),
            (SPEC, "        label: {type: string}\n"),
        ],
        {},
    ),
    "retyped": (
        [(API, "tags: list[str] = []", "tags: str = ''")],
        {"error payload changed tags in the response of POST /items": ["main.go:16"]},
    ),
    "OpenAPI properties": (
        [
            (SPEC, "required: [id]", "required: [label]"),
            (SPEC, "        id: {type: string, readOnly: true}\n"),
        ],
        {
            "error payload added label in the request of POST /shelves": ["main.go:20"],
            "error payload removed id in the response of POST /shelves": ["main.go:23"],
        },
    ),
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    yield from shared_repository(tmp_path_factory, FIXTURE)


@pytest.mark.parametrize("case", CASES)
def test_a_break_has_the_lines_of_the_other_side(repository, case):
    edits, breaks = CASES[case]
    assert told(repository.diff(*edits)) == breaks


@pytest.mark.parametrize(
    ("edits", "orders"),
    [
        (
            [
                (API, "    name: str\n", "    name: str\n    size: int\n"),
                (WEB, '"name": "a"', '"name": "a", "size": 1'),
            ],
            [("web", "stock", False)],
        ),
        (
            [(API, "name: str", "title: str"), (WEB, '"name"', '"title"')],
            [("stock", "web", True), ("web", "stock", True)],
        ),
        ([(PROTO, "count = 2", "count = 5")], [("stock", "web", True), ("web", "stock", True)]),
    ],
)
def test_a_change_to_both_sides_gives_an_order(repository, edits, orders):
    diff = repository.diff(*edits)
    assert told(diff) == {}
    assert [(one.first, one.then, one.is_circular) for one in diff.order] == orders


def test_the_keys_of_an_openapi_schema_can_be_stored(tmp_path):
    edges = [edge for edge in build(tmp_path, FIXTURE).graph.edges.values() if edge.type == "SPECIFIES"]
    stored = msgspec.json.decode(msgspec.json.encode([edge.properties.get("expects") for edge in edges]))
    assert ["$", "aisle", "label"] in stored
