"""Maven's resource filtering, which fills `@name@` in Spring's files while it builds."""

import re

from graph_model.secrets import redact_value
from graph_model.tree import Tree, folders_above

_TOKEN = re.compile(r"@([\w.-]+)@")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_PROFILE = re.compile(r"<profile>.*?</profile>", re.DOTALL)
_PROPERTIES = re.compile(r"<properties>(.*?)</properties>", re.DOTALL)
_PROPERTY = re.compile(r"<([\w.-]+)>\s*([^<\n$]*?)\s*</\1>")
_ARTIFACT = re.compile(r"(?s)^(?:.*?</parent>)?.*?<artifactId>\s*([\w.-]+)")


def filtered(tree: Tree, file: str) -> str:
    """A file's text, with the values of the profiles that are active by default."""
    text = tree.text(file)
    if "/src/main/resources/" not in file or not _TOKEN.search(text):
        return text
    values: dict[str, str] = {}
    for pom in sorted((f"{folder}/pom.xml" for folder in folders_above(file)), key=len):
        if pom in tree:
            values |= _properties(_COMMENT.sub("", tree.text(pom)))
    # A secret could otherwise end up under a key with a harmless name.
    return _TOKEN.sub(
        lambda token: redact_value(token[1], values[token[1]]) if token[1] in values else token[0], text
    )


def _properties(pom: str) -> dict[str, str]:
    active = [one for one in _PROFILE.findall(pom) if re.search(r"<activeByDefault>\s*true", one)]
    blocks = _PROPERTIES.findall("".join((_PROFILE.sub("", pom), *active)))
    artifact = _ARTIFACT.search(pom)
    own = dict.fromkeys(("artifactId", "project.artifactId"), artifact[1]) if artifact else {}
    return dict(_PROPERTY.findall("".join(blocks))) | own
