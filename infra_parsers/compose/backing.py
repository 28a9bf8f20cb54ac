"""Compose projects that start only what a developer's programs need."""

from graph_model.deployment import Part
from graph_model.tree import Tree
from infra_parsers import images
from infra_parsers.compose.model import scalar, table
from infra_parsers.compose.project import Loader
from infra_parsers.naming import telling_words


def starts_only_backing(part: Part, tree: Tree, programs: list[str]) -> bool:
    """Whether it starts databases, brokers and the like, and none of the programs with these names."""
    services = table(Loader(tree, []).load(part.paths, part.value_files)[0], "services")
    others = {
        name: own for name, own in services.items() if not images.is_stock(scalar(own, "image") or name)
    }
    if not others:
        return True
    # Among several programs and many known products, an image that is named like none is one more product.
    words = {word for name in programs for word in telling_words(name)}
    return (
        len(programs) > 1
        and 3 * len(others) <= len(services)
        and not any(
            "build" in own or not words.isdisjoint(telling_words(f"{name} {scalar(own, 'image')}"))
            for name, own in others.items()
        )
    )
