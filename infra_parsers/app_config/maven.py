"""Maven's resource filtering, which fills `@name@` in Spring's files, and the profile that it builds in."""

import re

from graph_model.secrets import redact_value
from graph_model.tree import Tree, folders_above

_TOKEN = re.compile(r"@([\w.-]+)@")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_PROFILE = re.compile(r"<profile>.*?</profile>", re.DOTALL)
_PROPERTIES = re.compile(r"<properties>(.*?)</properties>", re.DOTALL)
_PROPERTY = re.compile(r"<([\w.-]+)>\s*([^<\n$]*?)\s*</\1>")
_ARTIFACT = re.compile(r"(?s)^(?:.*?</parent>)?.*?<artifactId>\s*([\w.-]+)")
_IMAGE_PLUGIN = re.compile(r"<artifactId>\s*(?:docker|jib)-maven-plugin\b.*?</plugin>", re.DOTALL)
_ACTIVE_PROFILES = re.compile(r"(?:spring\.profiles\.active=|<SPRING_PROFILES_ACTIVE>\s*)([\w,${}.-]+)")


def image_options(tree: Tree, module: str) -> list[str]:
    """The option that sets Spring's profiles in an image that a plugin builds, with no Dockerfile."""
    names = sorted((f"{folder}/pom.xml" for folder in folders_above(f"{module}/pom.xml")), key=len)
    poms = [_COMMENT.sub("", tree.text(pom)) for pom in names if pom in tree]
    values = {name: value for pom in poms for name, value in _properties(pom).items()}
    for pom in reversed(poms):
        if stated := set(_ACTIVE_PROFILES.findall("".join(_IMAGE_PLUGIN.findall(pom)))):
            profiles = re.sub(r"\$\{([\w.-]+)\}", lambda name: values.get(name[1], name[0]), min(stated))
            return (
                [f"-Dspring.profiles.active={profiles}"] if len(stated) == 1 and "$" not in profiles else []
            )
    return []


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
