"""Deployment formats, each reduced to the facts of graph_model.deployment."""

from enum import IntEnum
from importlib import import_module

from infra_parsers.format import ClusterFormat, Format


class Platform(IntEnum):
    """What a format deploys to. Formats of one platform are rivals, and those of two may work together."""

    CLUSTER = 0
    CLOUD = 1
    HOST = 2
    FLAGS = 3


# Each is a module here with a FORMAT. Of two rivals, the earlier gets the plainer name.
FORMATS = {
    "argocd": Platform.CLUSTER,
    "flux": Platform.CLUSTER,
    "helmfile": Platform.CLUSTER,
    "kustomize": Platform.CLUSTER,
    "helm": Platform.CLUSTER,
    "kubernetes": Platform.CLUSTER,
    "terragrunt": Platform.CLOUD,
    "terraform": Platform.CLOUD,
    "serverless": Platform.CLOUD,
    "cloudformation": Platform.CLOUD,
    "compose": Platform.HOST,
    "aspire": Platform.HOST,
    "fly": Platform.HOST,
    "cloudfoundry": Platform.HOST,
    "procfile": Platform.HOST,
    "projects": Platform.HOST,
    "flags": Platform.FLAGS,
}


# The formats share the package of this one, which therefore imports nothing.
_MODULES = {"kubernetes": "kubernetes.plain"}


def format_named(name: str) -> Format | ClusterFormat:
    """Imported on demand, so that reading one format does not load the parsers of all."""
    format: Format | ClusterFormat = import_module(f"{__name__}.{_MODULES.get(name, name)}").FORMAT
    return format
