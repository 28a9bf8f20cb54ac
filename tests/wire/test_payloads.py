"""The shapes on the edges of routes and topics, for each framework."""

import pytest

from graph_model.payloads import shape_in
from tests.support.build import build

FIXTURE = """
--- py/pyproject.toml
--- py/api.py
from typing import Annotated
import json
import requests
from fastapi import Depends, FastAPI
from flask import Flask, jsonify, request
from kafka import KafkaConsumer, KafkaProducer
from pydantic import BaseModel, Field
app, site = FastAPI(), Flask(__name__)
class Line(BaseModel):
    sku: str
class Base(BaseModel):
    note: str = ""
class Cart(Base):
    lines: list[Line]
    total_cents: int = Field(alias="total")
class User(BaseModel):
    name: str
@app.post("/carts", response_model=Line)
def fast(cart: Cart, user: Annotated[User, Depends(object)]): ...
@site.post("/notes")
def flask_note():
    body = request.get_json()
    return jsonify({"text": body["text"], "tag": body.get("tag")}), 201
def python_client(extra):
    body = {"text": "hello"}
    body["tag"] = extra
    return requests.post("/owners", json=body).json()
def python_caller():
    return python_client(1)["text"]
def python_spread(extra):
    requests.post("/owners", json={"note": "", **extra})
def python_publisher(line: Line):
    KafkaProducer().send("lines", line.model_dump_json().encode())
def python_consumer():
    for message in KafkaConsumer("lines"):
        print(json.loads(message.value)["sku"])
--- go/go.mod
module shop
--- go/main.go
package main
import ("encoding/json"; "net/http"; "bytes"; "io"; "github.com/gin-gonic/gin")
type Meta struct { Tag string }
type Item struct {
    Meta
    ID int `json:"id" binding:"required"`
    Secret string `json:"-"`
    hidden string
}
func ginItem(c *gin.Context) {
    var item Item
    if err := c.ShouldBindJSON(&item); err != nil { c.JSON(http.StatusBadRequest, err); return }
    c.JSON(200, gin.H{"items": []Item{item}})
}
func decode(r *http.Request, into any) error { return json.NewDecoder(r.Body).Decode(into) }
func answer(w http.ResponseWriter, status int, value any) { json.NewEncoder(w).Encode(value) }
func helped(w http.ResponseWriter, r *http.Request) {
    var meta Meta
    decode(r, &meta)
    answer(w, 200, meta)
}
func proxy(w http.ResponseWriter, r *http.Request) {
    data, _ := json.Marshal(Meta{})
    req, _ := http.NewRequestWithContext(r.Context(), "POST", "http://go/helped", bytes.NewBuffer(data))
    resp, _ := http.DefaultClient.Do(req)
    body, _ := io.ReadAll(resp.Body)
    var item Item
    json.Unmarshal(body, &item)
}
func main() {
    gin.Default().POST("/items", ginItem)
    http.HandleFunc("POST /helped", helped)
    http.HandleFunc("POST /proxy", proxy)
}
--- ts/package.json
{}
--- ts/app.ts
import axios from "axios";
import express from "express";
import { Body, Controller, Post } from "@nestjs/common";
interface Pet { name: string; age?: number }
interface Page<T> { rows: T[] }
@Controller("pets")
export class Pets {
  @Post()
  async nest(@Body() pet: Pet): Promise<Page<Pet>> { return { rows: [pet] }; }
}
export function expressed(req, res) {
  const { owner } = req.body;
  res.status(201).json({ owner });
}
express().post("/owners", expressed);
export async function axiosClient(pet: Pet) {
  const { data } = await axios.post<Page<Pet>>("/pets", pet);
  return data.rows;
}
async function send<T>(path: string, body: unknown): Promise<T> {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(body) });
  return response.json();
}
export function wrapped() { return send<Pet>("/owners", { owner: "x" }); }
export function chained() { fetch("/carts", { method: "POST" }).then(r => r.json()).then(line => line.sku); }
--- jvm/pom.xml
<project/>
--- jvm/src/main/java/Visits.java
import com.fasterxml.jackson.annotation.JsonProperty;
import jakarta.validation.constraints.NotNull;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.http.ResponseEntity;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.web.bind.annotation.*;
import org.springframework.web.client.RestTemplate;
record Visit(@NotNull String day, @JsonProperty("pet_id") int petId) {}
class Receipt {
    private static int made;
    private String internal;
    public String getCode() { return internal; }
}
@RestController
class Visits {
    RestTemplate rest;
    KafkaTemplate<String, Visit> kafka;
    @PostMapping("/visits")
    ResponseEntity<Receipt> spring(@RequestBody Visit visit) { return null; }
    Receipt template(Visit visit) { return rest.postForObject("/owners", visit, Receipt.class); }
    void produce(Visit visit) { kafka.send("visits", visit); }
    @KafkaListener(topics = "visits")
    void listen(Visit visit) {}
}
@FeignClient(url = "${owners.url}")
interface VisitClient {
    @PostMapping("/owners")
    Receipt feign(@RequestBody Visit visit);
}
--- net/net.csproj
<Project/>
--- net/Api.cs
using System.Net.Http.Json;
using Microsoft.AspNetCore.Mvc;
public record Brand(int ID, string BrandName);
public class NewBrand { public required string Name { get; set; } private int Count { get; set; } }
public class Api {
    HttpClient http;
    public static void Map(WebApplication app) { app.MapPost("/brands", Minimal); }
    public static Task<Results<Ok<List<Brand>>, NotFound>> Minimal(NewBrand brand) => null;
    public async Task Client(NewBrand brand) {
        var response = await http.PostAsJsonAsync("/owners", brand);
        var made = await response.Content.ReadFromJsonAsync<Brand[]>();
    }
    public Task Message(NewBrand brand) {
        var message = new HttpRequestMessage(HttpMethod.Post, "/owners");
        message.Content = JsonContent.Create(brand);
        return http.SendAsync(message);
    }
}
--- rs/Cargo.toml
[package]
name = "rs"
--- rs/src/main.rs
use axum::{routing::post, Json, Router};
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Tag { tag_name: String, weight: Option<u32> }
async fn axum_tag(Json(tag): Json<Tag>) -> Json<Tag> { Json(tag) }
async fn reqwest_tag(tag: Tag) {
    let made: Tag = reqwest::Client::new().post("/owners").json(&tag).send().await?.json().await?;
}
fn main() { Router::new().route("/tags", post(axum_tag)); }
"""
ITEM = "Tag:string id:number"
VISIT, TAG = "day:string{} pet_id:number", "tagName:string{} weight:number{}"
# What each function sends and expects. `!` is required, `?` is optional, and `...` says there may be more.
SHAPES = {
    "fast": ("sku:string", "lines:array! lines[]:object lines[].sku:string! note:string? total:number!"),
    "flask_note": ("tag: text:", "tag:? text:"),
    "python_client": ("tag:number text:string", "text:"),
    "python_spread": ("... note:string", None),
    "python_publisher": ("sku:string", None),
    "python_consumer": (None, "sku:"),
    "ginItem": ("items:array items[]:object items[].Tag:string items[].id:number", f"{ITEM}!"),
    "helped": ("Tag:string", "Tag:string"),
    "proxy": ("Tag:string", f"{ITEM}!"),
    "nest": ("rows:array rows[]:object rows[].age:number rows[].name:string", "age:number? name:string"),
    "expressed": ("owner:", "owner:"),
    "axiosClient": (
        "age:number name:string",
        "rows:array rows[]:object rows[].age:number? rows[].name:string",
    ),
    "wrapped": ("owner:string", "age:number? name:string"),
    "chained": (None, "sku:"),
    "spring": ("code:string", VISIT.format("!")),
    "template": (VISIT.format(""), "code:string"),
    "feign": (VISIT.format(""), "code:string"),
    "produce": (VISIT.format(""), None),
    "listen": (None, VISIT.format("!")),
    "Minimal": ("[]:object [].brandName:string [].id:number", "name:string!"),
    "Client": ("name:string", "[]:object [].brandName:string [].id:number"),
    "Message": ("name:string", None),
    "axum_tag": (TAG.format("", ""), TAG.format("!", "?")),
    "reqwest_tag": (TAG.format("", ""), TAG.format("!", "?")),
}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    return build(tmp_path_factory.mktemp("payloads"), FIXTURE).graph


def written(edge, side):
    shape, marks = shape_in(edge.properties, side), {"required": "!", "optional": "?"}
    if shape is None:
        return None
    root, *parts = shape.parts
    return " ".join(
        ["..."] * (root.type == "map") + [f"{p.path}:{p.type}{marks.get(p.need, '')}" for p in parts]
    )


@pytest.mark.parametrize("function", SHAPES)
def test_an_edge_has_the_shapes_that_cross_it(graph, function):
    shapes = {
        (written(edge, "sends"), written(edge, "expects"))
        for edge in graph.edges.values()
        if graph.nodes[edge.source].properties["name"] == function
        and {"sends", "expects"} & set(edge.properties)
    }
    assert shapes == {SHAPES[function]}
