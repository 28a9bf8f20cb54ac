"""What an entry point deploys is no environment of its own, and nor is what lies unused among that."""

import posixpath
from collections import Counter

from graph_model.deployment import Candidate
from graph_model.place import Place, Problem
from graph_model.tree import folders_above
from infra_parsers import FORMATS, Platform
from infra_parsers.naming import is_scaffolding

# A top folder with this many deployed folders is a collection, where an unused one is not deployed at all.
_FEWEST_IN_COLLECTION = 5
# These deploy all that a cluster has. A helmfile is often only one of the ways that a project offers.
_GITOPS = ("argocd", "flux")


def undriven(candidates: list[Candidate], problems: list[Problem]) -> list[Candidate]:
    users: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        for key in candidate.uses:
            users.setdefault(key, []).append(candidate)
    is_driven = [not candidate.uses and _is_driven(candidate, users) for candidate in candidates]
    neighbours = {
        _position(candidate) for candidate, driven in zip(candidates, is_driven, strict=True) if driven
    }
    collections = Counter(
        _top_folder(key)
        for key, entry_points in users.items()
        if not posixpath.splitext(key)[1]
        and any(one.part.format in _GITOPS and not is_scaffolding(one.folder) for one in entry_points)
    )
    has_cluster = any(
        _platform(one) == Platform.CLUSTER and not (one.is_one_off or is_scaffolding(one.folder))
        for one in candidates
    )
    kept = []
    for candidate, driven in zip(candidates, is_driven, strict=True):
        path = candidate.part.paths[0]
        is_among = (
            _position(candidate) in neighbours or collections[_top_folder(path)] >= _FEWEST_IN_COLLECTION
        )
        if driven:
            continue
        is_by_hand = candidate.is_one_off and has_cluster and not candidate.variant
        is_by_hand &= not is_scaffolding(candidate.folder)
        if (is_among or is_by_hand) and not candidate.uses and _platform(candidate) == Platform.CLUSTER:
            message = "no entry point deploys it; list it under [environments] in kg.toml to read it"
            problems.append(Problem(Place(path), "deployment left out", message))
        else:
            kept.append(candidate)
    return kept


def _is_driven(candidate: Candidate, users: dict[str, list[Candidate]]) -> bool:
    """An example of how to deploy something does not stand in for the thing itself."""
    return any(
        _platform(user) == _platform(candidate)
        and (not is_scaffolding(user.folder) or is_scaffolding(candidate.folder))
        for path in candidate.part.paths
        for key in (path, *folders_above(path))
        for user in users.get(key, ())
    )


def _platform(candidate: Candidate) -> Platform:
    return FORMATS[candidate.part.format]


def _position(candidate: Candidate) -> tuple[str, str]:
    return candidate.part.format, posixpath.dirname(candidate.folder)


def _top_folder(key: str) -> str:
    return "/".join(key.split("/")[:2])
