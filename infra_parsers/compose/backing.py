"""Compose projects that start only what a developer's programs need."""

from graph_model.deployment import Part
from graph_model.tree import Tree
from infra_parsers import images
from infra_parsers.compose.model import scalar, table
from infra_parsers.compose.project import Loader


def starts_only_backing(part: Part, tree: Tree) -> bool:
    """Whether all its services are databases, brokers and other well-known products."""
    project, _ = Loader(tree, []).load(part.paths, part.value_files)
    return all(images.is_stock(scalar(own, "image") or "") for own in table(project, "services").values())
