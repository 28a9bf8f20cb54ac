"""npm packages that start a server, a worker or a web front end."""

import posixpath
import re
from collections.abc import Iterator

from graph_model.place import Problem
from graph_model.tree import Tree
from infra_parsers.documents import Mapping, load, mapping, text
from infra_parsers.projects.model import Program, code_of, ports_in, shipped

_SCRIPTS = ("start", "start:dev", "dev", "serve", "start:prod")
# Commands that serve a front end, each with its usual port.
_FRONT_ENDS = {
    "next": 3000, "nuxt": 3000, "nuxi": 3000, "remix": 3000, "react-scripts": 3000, "craco": 3000,
    "ng": 4200, "vue-cli-service": 8080, "vite": 5173, "astro": 4321, "webpack-dev-server": 8080,
}  # fmt: skip
_SERVING = {
    "express", "koa", "fastify", "@hapi/hapi", "hapi", "restify", "hono", "elysia", "@nestjs/core",
    "@adonisjs/core", "@feathersjs/feathers", "@loopback/core", "sails", "moleculer", "seneca", "micro",
    "apollo-server", "@apollo/server", "graphql-yoga", "socket.io", "@grpc/grpc-js", "grpc", "kafkajs",
    "amqplib", "nats", "node-nats-streaming", "bull", "bullmq",
}  # fmt: skip
_MAIN_FILES = [
    f"{folder}{stem}.{extension}"
    for folder in ("", "src/")
    for stem in ("server", "main", "index", "app")
    for extension in ("js", "ts", "mjs")
] + ["bin/www"]
_LISTENS = re.compile(r"\.(listen|bindAsync)\(|\b(Bun|Deno)\.serve\(")
_PORT_OPTION = re.compile(r"(?:--port[ =]|-p |\bPORT=)(\d{2,5})\b")


def find(tree: Tree, _: list[Problem]) -> Iterator[Program]:
    for manifest in shipped(tree, "package.json"):
        folder = posixpath.dirname(manifest)
        package = mapping(next(iter(load(manifest, tree.text(manifest).replace("\t", " "), [])), None))
        if _is_published(package):
            continue
        # Nest and Nx keep several applications under one manifest.
        mains = [
            file
            for file in tree.under(f"{folder}/apps")
            if re.fullmatch(r"[^/]+/src/main\.tsx?", file.removeprefix(f"{folder}/apps/"))
            and f"{file.rpartition('/src/')[0]}/package.json" not in tree
        ]
        for main in mains:
            yield Program(main.rpartition("/src/")[0], main, ports=ports_in(code_of(tree, main)))
        if not mains and (program := _program(tree, manifest, package)):
            yield program


def _is_published(package: Mapping) -> bool:
    is_imported = not {"exports", "types", "typings", "module", "files", "bin"}.isdisjoint(package)
    return "peerDependencies" in package or (is_imported and text(package, "private").lower() != "true")


def _program(tree: Tree, manifest: str, package: Mapping) -> Program | None:
    folder = posixpath.dirname(manifest)
    scripts = " ".join(text(package, "scripts", name) for name in _SCRIPTS)
    words = scripts.split()
    stated = [int(port) for port in _PORT_OPTION.findall(scripts)[:1]]
    if front_end := next((word for word in words if word in _FRONT_ENDS), ""):
        return Program(folder, manifest, ports=stated, default_port=_FRONT_ENDS[front_end])
    named = [word for word in words if re.search(r"\.[cm]?[jt]s$|bin/www$", word)]
    paths = (tree.join(folder, path) for path in (*named, *_MAIN_FILES))
    codes = [code_of(tree, file) for file in dict.fromkeys(paths) if file and file in tree]
    listening = [code for code in codes if _LISTENS.search(code)]
    has_server = not _SERVING.isdisjoint(mapping(package, "dependencies"))
    is_started = bool(words) and "workspaces" not in package
    if (listening and (is_started or has_server)) or (has_server and is_started):
        ports = stated or [port for code in listening or codes for port in ports_in(code)][:1]
        return Program(folder, manifest, ports=ports)
    return None
