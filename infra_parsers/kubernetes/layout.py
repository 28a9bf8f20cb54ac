"""Charts and kustomizations, known by their structure. Their files are no manifests until rendered."""

import posixpath
from functools import lru_cache

from graph_model.tree import Tree
from infra_parsers.documents import Mapping, load, mapping, text
from infra_parsers.kubernetes.manifests import scalars

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "kustomization")


def first_mapping(tree: Tree, file: str) -> Mapping:
    """A file's first document. Its faults are left for the program that renders it to report."""
    return _first_mapping(tree.text(file)) if file in tree else Mapping()


@lru_cache(maxsize=2048)
def _first_mapping(source: str) -> Mapping:
    """Every environment asks for the same bases and charts, so the result must be left unchanged."""
    return mapping(next(iter(load("", source, [])), None))


def chart_file(tree: Tree, folder: str) -> str | None:
    return _file_named(tree, folder, ("chart.yaml",))


def kustomization_file(tree: Tree, folder: str) -> str | None:
    return _file_named(tree, folder, _KUSTOMIZATIONS)


def charts(tree: Tree) -> list[str]:
    folders = {file: posixpath.dirname(file) for file in tree.named("chart.yaml")}
    return [
        folder
        for file, folder in folders.items()
        if tree.is_folder(f"{folder}/templates") or text(first_mapping(tree, file), "name")
    ]


def kustomizations(tree: Tree) -> dict[str, Mapping]:
    """Each by its folder. Flux has an object of the same name, which is a plain manifest."""
    found = {posixpath.dirname(file): first_mapping(tree, file) for file in tree.named(*_KUSTOMIZATIONS)}
    return {folder: body for folder, body in found.items() if "spec" not in body}


def paths_named(tree: Tree, folder: str, node: object) -> list[str]:
    """The files and folders that the values of a kustomization lead to."""
    keys = (tree.join(folder, value.rpartition("=")[2]) for value in scalars(node) if "\n" not in value)
    return [key for key in keys if key and key != folder and (key in tree or tree.is_folder(key))]


def files_to_render(tree: Tree) -> set[str]:
    files: set[str] = set()
    for chart in charts(tree):
        files.update(*(tree.under(f"{chart}/{folder}") for folder in ("templates", "crds", "files", "tests")))
    for folder, body in kustomizations(tree).items():
        files.update(tree.inside(folder), tree.under(f"{folder}/patches"), paths_named(tree, folder, body))
    return files


def _file_named(tree: Tree, folder: str, names: tuple[str, ...]) -> str | None:
    return next((file for file in tree.inside(folder) if posixpath.basename(file).lower() in names), None)
