"""The likely source of a container that nothing in the workspace is said to build."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from graph_model.deployment import UNKNOWN, Container, Service
from graph_model.place import split_key
from graph_model.tree import folders_above
from graph_model.usage import CodeUsage
from infra_parsers import images
from ingest.link.deployment.code import Code
from ingest.link.deployment.names import relax, words
from ingest.link.deployment.projects import Projects
from ingest.link.deployment.vendors import READ_BY_LIBRARIES

# How many variables a folder must read, of those a container is given, for that to speak for it.
_TELLING_VARIABLES = 3
BY_VARIABLES = "the variables it reads"
# Any program with a database is given these.
_COMMON_VARIABLE = re.compile(r"(DB|DATABASE|POSTGRES|MYSQL|MONGO|REDIS|SMTP)_[A-Z]+")
_HANDLER_FILES = ("py", "js", "mjs", "cjs", "ts", "rb")
_COMMON_MODULE_WORDS = {
    "index", "main", "app", "api", "handler", "handlers", "lambda", "function", "functions", "server",
    "service", "worker", "run", "entry", "src", "lib", "dist", "build",
}  # fmt: skip
_PIPELINES = re.compile(
    r"[^/]+/(\.(github/workflows|circleci|buildkite|woodpecker)/.*|(ci/)?([\w.-]*makefile|jenkinsfile|justfile|"
    r"(\.gitlab-ci|\.drone|\.travis|cloudbuild|buildspec|azure-pipelines|bitbucket-pipelines)[\w.-]*\.ya?ml))",
    re.IGNORECASE,
)
_BUILDS_IMAGE = re.compile(r"\b(docker|podman|buildah|buildx)\W+(build|bud|push)|build-push|kaniko")
_IMAGE_NAME = re.compile(r"(?im)(?:image|repo|slug|tag|registry|\s-t\s).*?[/\s=\"']([\w.-]+)(?:[:\"']|\s*$)")


class Guess(NamedTuple):
    folder: str
    via: str


class Claims(NamedTuple):
    """What the images of one environment say about folders."""

    named: set[str]  # Those that have an image's very name.
    contested: set[str]  # Those named like the end of several, as `api` is.


def image_name(container: Container) -> str:
    name = images.bare_name(container.image)
    return "" if UNKNOWN in name else name


def rare_variables(variables: set[str]) -> set[str]:
    return {
        name
        for name in variables
        if not (_COMMON_VARIABLE.fullmatch(name) or READ_BY_LIBRARIES.fullmatch(name))
    }


class Guesser:
    def __init__(self, code: Code, projects: Projects, usage: CodeUsage) -> None:
        self._code = code
        self._projects = projects
        self._folders_reading: dict[str, set[str]] = {}
        for name, file in {(read.name, read.place.file) for read in usage.env_reads}:
            if code.role(file) == "test":
                continue
            self._folders_reading.setdefault(name, set()).update(filter(projects.has, folders_above(file)))

    def claims(self, services: list[Service]) -> Claims:
        names = {image_name(container) for service in services for container in service.containers}
        named = {folder for name in names for folder in self._projects.named(name, suffix=False)}
        # What has no image goes by its service's name. Functions often share a folder.
        names |= {s.name for s in services for c in s.containers if not (image_name(c) or c.handler)}
        endings = Counter(folder for name in names for folder in self._projects.named(name, suffix=True))
        return Claims(named, {folder for folder, count in endings.items() if count > 1})

    def guess(self, service: Service, container: Container, claims: Claims) -> Guess | None:
        if images.classify(container.image) or images.is_telemetry(container.image):
            return None
        image = image_name(container)
        # `keycloak` may be built from a folder of that very name, and is not built from `keycloak-service`.
        namesakes = self._projects.named(image, suffix=False)
        if images.is_stock(container.image) and all(
            relax(image) != relax(one.rpartition("/")[2]) for one in namesakes
        ):
            return None
        if folder := self._likeliest(self._on_path(namesakes, container), service):
            return Guess(folder, "image name")
        endings = [one for one in self._ending(image, claims) if not self._is_anothers(one, image, service)]
        ending = self._likeliest(endings, service)
        # A repository of several projects names its images after itself and each of them.
        is_inner = ending in self._projects.dockerfiles and relax(split_key(ending)[0]) in relax(image)
        may_be_whole = container.role == "main" and image and not is_inner
        if may_be_whole and (guess := self._repository(image, service, claims.named)):
            return guess
        if ending:
            return Guess(ending, "image name")
        # An official image such as `nginx` holds no code of the workspace, whatever its service's name.
        if not image or "/" in images.repository(container.image):
            name = service.name if container.role == "main" else container.name
            folders = self._projects.named(name, suffix=False)
            if not folders and (folder := self._holding_handler(service, container)):
                return Guess(folder, "its handler")
            folders = folders or ([] if image else self._ending(name, claims))
            if folder := self._likeliest(folders, service):
                return Guess(folder, "service name")
        if container.role == "main" and (folder := self._reading_most(service, image)):
            return Guess(folder, BY_VARIABLES)
        return None

    def _on_path(self, folders: list[str], container: Container) -> list[str]:
        """Of namesakes, the image `shop/admin/backend` means `admin/backend`."""
        ending = images.repository(container.image).split("/")[-2:]
        return [folder for folder in folders if folder.split("/")[-2:] == ending] or folders

    def _holding_handler(self, service: Service, container: Container) -> str:
        """For an archive that a pipeline packs: a project with the handler's module, and one more sign."""
        module = container.handler.rpartition(".")[0].replace(".", "/")
        holders = [
            folder
            for folder in (self._projects.folders if module else ())
            if any(f"{folder}/{module}.{ending}" in self._code.tree for ending in _HANDLER_FILES)
        ]
        named = [
            folder
            for folder in holders
            if (own := set(words(folder.rpartition("/")[2]))) and own <= set(words(service.name))
        ]
        names = {setting.name for setting in service.settings}
        shared, rare = self._shared(names), self._shared(rare_variables(names))
        # Any project may have an `index`, but `index-bigquery` is a sign of its own.
        is_distinct = len(holders) == 1 and not _COMMON_MODULE_WORDS.issuperset(words(module))
        # Functions of one system share many variables, so a common module must read most of this one's.
        reading = [
            one
            for one in holders
            if (is_distinct and rare[one])
            or (
                shared[one] >= _TELLING_VARIABLES
                and (is_distinct or 3 * rare[one] >= 2 * len(rare_variables(names)))
            )
        ]
        return self._likeliest(named or reading, service)

    def _ending(self, name: str, claims: Claims) -> list[str]:
        """Beside an image `frontend`, the image `finder-frontend` has a source of its own."""
        return [
            folder
            for folder in self._projects.named(name, suffix=True)
            if folder not in claims.named
            and (folder not in claims.contested or relax(split_key(folder)[0]) in relax(name))
        ]

    def _is_anothers(self, folder: str, image: str, service: Service) -> bool:
        """The `web` in the project `dashboard` is not the image `wiki-web`, unless it reads its variables."""
        owner = next((one for one in folders_above(folder) if "/" in one and self._projects.has(one)), "")
        if not owner or relax(split_key(folder)[0]) in relax(image):
            return False
        is_named = not set(words(owner.rpartition("/")[2])).isdisjoint(words(f"{image} {service.name}"))
        return (
            not is_named
            and not self._shared(rare_variables({setting.name for setting in service.settings}))[folder]
        )

    def _repository(self, image: str, service: Service, claimed: set[str]) -> Guess | None:
        """A repository whose name is not quite the image's needs two signs out of three."""
        signs = {
            "a name like its image's": self._projects.roots_named_like(image),
            "its pipeline builds the image": self.builders.get(image, set()),
        }
        candidates = set().union(*signs.values()) - claimed
        if not candidates:
            return None
        own = {setting.name for setting in service.settings if not READ_BY_LIBRARIES.fullmatch(setting.name)}
        shared = self._shared(own)
        most = max([_TELLING_VARIABLES, *shared.values()])
        signs[BY_VARIABLES] = {root for root in candidates if shared[root] == most}
        reasons = {root: [sign for sign, roots in signs.items() if root in roots] for root in candidates}
        count = max(2, *map(len, reasons.values()))
        best = [root for root in candidates if len(reasons[root]) == count]
        return Guess(best[0], " and ".join(reasons[best[0]][:2])) if len(best) == 1 else None

    @cached_property
    def builders(self) -> dict[str, set[str]]:
        """By the name of an image, the repositories of one project whose pipelines seem to build it."""
        builders: dict[str, set[str]] = {}
        tree = self._code.tree
        for root in tree.roots.keys() & self._projects.dockerfiles.keys():
            for text in map(tree.text, filter(_PIPELINES.fullmatch, tree.under(root))):
                lines = [line for line in text.split("\n") if len(line) < 300]
                for name in _IMAGE_NAME.findall("\n".join(lines)) if _BUILDS_IMAGE.search(text) else ():
                    builders.setdefault(name, set()).add(root)
        return builders

    def _likeliest(self, folders: list[str], service: Service) -> str:
        """Among namesakes: production code, then what reads its variables, then a Dockerfile."""
        if len(folders) < 2:
            return "".join(folders)
        shared = self._shared({setting.name for setting in service.settings})

        def merit(folder: str) -> tuple[bool, int, bool, int]:
            is_live = any(self._code.role(file) == "production" for file in self._code.tree.under(folder))
            return is_live, shared[folder], folder in self._projects.dockerfiles, -folder.count("/")

        first, second, *_ = sorted(folders, key=merit, reverse=True)
        return "" if merit(first) == merit(second) else first

    def _reading_most(self, service: Service, image: str) -> str:
        names = {setting.name for setting in service.settings}
        counts = self._shared(names)
        shared = {folder: count for folder, count in counts.items() if folder in self._projects.dockerfiles}
        most = max(shared.values(), default=0)
        best = [folder for folder, count in shared.items() if count == most]
        innermost = max(best, key=len, default="")
        is_alone = all(f"{innermost}/".startswith(folder + "/") for folder in best)
        is_telling = most >= max(_TELLING_VARIABLES, len(service.settings) / 2)
        # An image that is named like nothing here may be anyone's.
        is_telling &= not image or self._shared(rare_variables(names))[innermost] > 0
        return innermost if is_telling and is_alone else ""

    def _shared(self, variables: set[str]) -> Counter[str]:
        """How many of these each project reads."""
        return Counter(folder for name in variables for folder in self._folders_reading.get(name, ()))
