"""Repositories to publish, and the comparison of a published workspace with one ingest."""

import shutil
from pathlib import Path

from msgspec.json import decode

import kg
from cypher.adjacency import read_adjacency
from cypher.dump import differences, dump, dump_of
from cypher.splice import spliced
from graph_model.adjacency import EMPTY, packed
from graph_model.graph import Graph, Node
from graph_model.unseen import UNSEEN_NOTE, Unseen, unseen_in
from tests.support.trees import write

SHOP = Path(__file__).parents[2] / "examples" / "shop"
CHART = """
--- service/Chart.yaml
apiVersion: v2
name: service
version: 1.0.0
--- service/values.yaml
image: ""
env: {}
--- service/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  template:
    spec:
      containers:
        - name: main
          image: {{ .Values.image }}
          env:
            {{- range $name, $value := .Values.env }}
            - {name: {{ $name }}, value: {{ $value | quote }}}
            {{- end }}
"""


def cut_shop(folder):
    """Four services, their manifests and their Terraform, each a repository."""
    parts = [*sorted((SHOP / "services").iterdir()), SHOP / "deploy", SHOP / "terraform"]
    ignored = shutil.ignore_patterns("__pycache__")
    return {part.name: shutil.copytree(part, folder / part.name, ignore=ignored) for part in parts}


def publish_copy(root, workspace, database, **options):
    """From another folder, which is deleted afterwards."""
    copy = shutil.copytree(root, root.parent / f".{workspace}-{root.name}" / root.name)
    try:
        return kg.publish(copy, workspace=workspace, database=database, workers=0, **options)
    finally:
        shutil.rmtree(copy.parent)


def ingested(roots):
    return kg.build_graph(*sorted(roots, key=lambda root: root.name), workers=0).graph


def differences_from(graph, store):
    """In any property of a node or an edge, in what impact walks, and in the list of what was not read."""
    stored, owned = dump(store), Graph()
    owners = {row["id"]: row["owner"] for row in store.read(_OWNERS)}
    # An environment's services and resources are owners of their own in a published workspace.
    owned.nodes = {
        id: Node(id, n.label, owners.get(id, n.owner), n.properties) for id, n in graph.nodes.items()
    }
    owned.edges = dict(graph.edges.items())
    faults = differences(stored, dump_of(owned))
    clean = spliced(EMPTY, (), list(owned.nodes.values()), list(owned.edges.values()))
    if not faults and packed(read_adjacency(store).adjacency) != packed(clean):
        faults.append("stale adjacency")
    if not faults and decode(store.note(UNSEEN_NOTE), type=list[Unseen]) != unseen_in(graph):
        faults.append("stale list of what was not read")
    return faults


_OWNERS = "MATCH (n:Kg {workspace: $workspace}) RETURN n.id AS id, n.owner AS owner"


def service(name, calls=(), route="items", extra=""):
    """A small Flask program, which sends a request to each service that it calls."""
    requests = "".join(
        f'    requests.get(os.environ["{other.upper()}_URL"] + "/{other}/items").json().{name}_total()\n'
        for other in calls
    )
    return f"""
--- requirements.txt
flask
requests
--- Dockerfile
FROM python
COPY . .
CMD ["python", "app.py"]
--- app.py
import os
import requests
from flask import Flask
app = Flask(__name__)

class Totals:
    def {name}_total(self): ...

@app.get("/{name}/{route}")
def list_{name}(page):
    page.{name}_total()
{requests}{extra}
"""


def gitops(calls, stage="prod"):
    """One repository that deploys all. `calls` has the services that each is given the address of."""
    return "".join(
        f"""--- {stage}/{name}.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      containers:
        - name: {name}
          image: ghcr.io/acme/{name}:1
          env: [{", ".join(f"{{name: {other.upper()}_URL, value: 'http://{other}'}}" for other in others)}]
---
apiVersion: v1
kind: Service
metadata: {{name: {name}}}
spec: {{selector: {{app: {name}}}, ports: [{{port: 80}}]}}
"""
        for name, others in calls.items()
    )


def rewrite(folder, fixture):
    shutil.rmtree(folder, ignore_errors=True)
    return write(folder, fixture)
