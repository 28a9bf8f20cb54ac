"""What the path of a deployment says about it: its stage, and a name that a person would choose."""

import re
from functools import lru_cache

from graph_model.place import split_key

_SPELLINGS = {
    "prod": "prod production prd live",
    "preprod": "preprod preproduction",
    "staging": "staging stage stag stg",
    "uat": "uat",
    "qa": "qa",
    "sandbox": "sandbox",
    "preview": "preview",
    "dev": "dev development develop",
    "local": "local localhost",
}
STAGES = {spelling: stage for stage, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_TOOLING = {
    "ci", "e2e", "testdata", "fixture", "fixtures", "github", "gitlab", "circleci", "devcontainer", "hack",
    "vendor",
}  # fmt: skip
_ILLUSTRATION = {"example", "examples", "sample", "samples", "doc", "docs", "extras", "starters"}
_SCAFFOLDING = {*_TOOLING, *_ILLUSTRATION, "test", "tests", "testing"}
# Words that say how or where things are kept, and not which deployment this is.
_FILLER = {
    "deploy", "deployment", "deployments", "infra", "infrastructure", "iac", "ops", "k8s", "kube",
    "kubernetes", "manifest", "manifests", "specification", "specifications", "spec", "specs", "kustomize",
    "overlay", "overlays", "helm", "chart", "charts", "terraform", "tf", "docker", "compose", "env", "envs",
    "environment", "environments", "config", "configs", "values", "src", "with", "all", "and", "default",
    "cluster", "clusters", "app", "apps", "service", "services", "yaml", "yml",
}  # fmt: skip
_TRANSLATIONS = re.compile(r"/(_?locales?|i18n|l10n|lang|translations?)/|/messages(_\w+)?\.properties$")


def words_in(text: str) -> list[str]:
    joined = re.sub(r"\b(pre|non)[-_](?=prod)", r"\1", text.lower())
    return re.findall(r"[^\W_]+", joined)


@lru_cache(maxsize=1 << 14)
def stage_of(*texts: str) -> str:
    """The stage that these paths or names speak of, the last one first. Empty when there is none."""
    words = [word for text in texts for word in words_in(text)]
    stages = [STAGES[word] for word in words if word in STAGES]
    # In `live/staging` and `staging/live` alike, `live` only means "deployed".
    if "live" in words and len(set(stages)) > 1:
        stages = [STAGES[word] for word in words if word in STAGES and word != "live"]
    return stages[-1] if stages else ""


def is_translation(key: str) -> bool:
    """Such a file looks like configuration, and its `address` and `bucket` are words for people."""
    return _TRANSLATIONS.search(key) is not None


def is_scaffolding(key: str) -> bool:
    """Whether a file or folder serves tests, CI or documentation. `overlays/test` is an environment."""
    folders = split_key(key)[1].lower().split("/")
    return any(
        folder.strip("._") in _SCAFFOLDING
        and parent not in ("overlays", "clusters", "env", "envs", "environments")
        for parent, folder in zip(["", *folders], folders, strict=False)
    )


def is_tooling(text: str) -> bool:
    """Whether a path or a variant is for machines alone, and shows no way that people deploy."""
    return any(piece.strip("._") in _TOOLING for piece in text.lower().split("/"))


def telling_words(text: str, stage: str = "") -> list[str]:
    """The words of a folder's name or a variant that could tell it from others of its stage."""
    words = [word for word in words_in(text) if word not in _FILLER and not (stage and word == "live")]
    return [STAGES.get(word, word) for word in words if STAGES.get(word) != stage]
