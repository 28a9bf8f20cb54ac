""".NET web and worker projects."""

import posixpath
import re
from collections.abc import Iterator

from graph_model.deployment import Setting
from graph_model.place import Problem
from graph_model.tree import Tree
from infra_parsers.aspire.projects import Profile, launch_profiles
from infra_parsers.projects.model import Program, shipped

_HOSTED = re.compile(
    r"""Sdk=["']Microsoft\.NET\.Sdk\.(Web|Worker|BlazorWebAssembly)["'/]|<AzureFunctionsVersion>|"""
    r"<OutputType>Exe<.*Microsoft\.Extensions\.Hosting",
    re.DOTALL,
)
_NOT_RUN = re.compile(r"<OutputType>Library<|Microsoft\.NET\.Test\.Sdk|<PackAsTool>true")


def find(tree: Tree, problems: list[Problem]) -> Iterator[Program]:
    for manifest in shipped(tree, "*.csproj", "*.fsproj"):
        text, folder = tree.text(manifest), posixpath.dirname(manifest)
        if not _HOSTED.search(text) or _NOT_RUN.search(text):
            continue
        profiles = list(launch_profiles(tree, folder, problems).values())
        urls = [url for profile in profiles for url in profile.urls]
        ports = [int(port[1]) for url in urls if (port := re.search(r":(\d{1,5})(/|$)", url))]
        variables = next(iter(profiles), Profile()).variables
        yield Program(
            folder,
            manifest,
            posixpath.splitext(posixpath.basename(manifest))[0],
            ports=list(dict.fromkeys(ports)),
            default_port=5000 if "Sdk.Web" in text else 0,
            settings=[
                Setting(name, one.value, one.place, "launch_profile") for name, one in variables.items()
            ],
        )
