"""Django projects, and modules that make a web application or start a server."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from graph_model.deployment import Setting
from graph_model.place import Place, Problem, split_key
from graph_model.tree import Tree
from infra_parsers.projects.model import Program, apart, code_of, nearest, ports_in, shipped

_MANIFESTS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements*.txt",
    "requirements*.in",
    "pipfile",
    "dockerfile",
)
_MODULES = (
    "app.py", "main.py", "__main__.py", "server.py", "api.py", "application.py", "run.py", "service.py",
    "wsgi.py", "asgi.py", "worker.py", "consumer.py", "*_service.py", "*_server.py", "*_app.py", "*_api.py",
)  # fmt: skip
_DEFAULT_PORTS = {
    "Flask": 5000,
    "Quart": 5000,
    "FastAPI": 8000,
    "Starlette": 8000,
    "Litestar": 8000,
    "Sanic": 8000,
}
_APPLICATION = re.compile(
    rf"^[ ]{{0,4}}\w+(?:: *\w+)? *= *(?:\w+\.)?({'|'.join(_DEFAULT_PORTS)})\(|"
    r"\b(?:grpc(?:\.aio)?\.server|web\.run_app|start_consuming|tornado\.web\.Application)\(",
    re.MULTILINE,
)
_DOCSTRING = re.compile(r'(?s)("""|\'\'\').*?\1')
# What is published for other programmers says so to the package index.
_LIBRARY = re.compile(r"Intended Audience :: Developers|Topic :: Software Development|Framework :: ")
_SETTINGS_MODULE = re.compile(r"""DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)""")


def find(tree: Tree, _: list[Problem]) -> Iterator[Program]:
    manifests = shipped(tree, *_MANIFESTS)
    projects = set(map(posixpath.dirname, manifests))
    libraries = {posixpath.dirname(file) for file in manifests if _LIBRARY.search(tree.text(file))}
    libraries -= {posixpath.dirname(file) for file in tree.named("dockerfile") if "EXPOSE" in tree.text(file)}
    taken = set(libraries)
    for manage in shipped(tree, "manage.py"):
        text = tree.text(manage)
        named = _SETTINGS_MODULE.search(text)
        is_for_tests = named and re.search(r"(^|\.)tests?[._]|test_?settings", named[1])
        if "django" in text and not is_for_tests and nearest(projects, manage) not in libraries:
            place = Place(manage, text.count("\n", 0, named.start()) + 1 if named else 0)
            settings = [Setting("DJANGO_SETTINGS_MODULE", named[1], place, "launch_profile")] if named else []
            taken.add(posixpath.dirname(manage))
            yield Program(posixpath.dirname(manage), manage, default_port=8000, settings=settings)
    entries: dict[str, dict[str, Program]] = defaultdict(dict)
    factories = [
        f for f in shipped(tree, "__init__.py") if posixpath.dirname(posixpath.dirname(f)) in projects
    ]
    at_top = [file for project in sorted(projects) for file in tree.inside(project) if file.endswith(".py")]
    for file in dict.fromkeys((*shipped(tree, *_MODULES), *factories, *at_top)):
        if nearest(taken | projects, file) in taken or posixpath.basename(file).startswith("test"):
            continue
        code = _DOCSTRING.sub("", code_of(tree, file))
        if made := _APPLICATION.search(code):
            entries[nearest(projects, file) or split_key(file)[0]][file] = Program(
                "", file, ports=ports_in(code), default_port=_DEFAULT_PORTS.get(made[1], 0)
            )
    for project, programs in entries.items():
        for entry, folder, name in apart(project, list(programs)):
            program = programs[entry]
            program.folder, program.name = folder, name
            program.entry = entry if len(programs) > 1 else ""
            yield program
