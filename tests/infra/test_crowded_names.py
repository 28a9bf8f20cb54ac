"""Where many repositories would give an environment the same name, one more of them renames nothing."""

from graph_model.deployment import Candidate, Part
from infra_parsers.discovery import environments_of


def compose(repo, variant=""):
    return Candidate(Part("compose", (f"{repo}/compose.yaml",)), repo, variant)


def repos_by_name(candidates):
    return {
        name: [part.paths[0].split("/")[0] for part in parts]
        for name, parts in environments_of(candidates, []).items()
    }


def test_among_a_few_the_first_has_the_plain_name():
    assert repos_by_name([compose("a"), compose("b")]) == {"local": ["a"], "compose": ["b"]}


def test_in_a_crowd_each_is_named_after_its_repository():
    assert repos_by_name(list(map(compose, "abcdefghi"))) == {f"local-{repo}": [repo] for repo in "abcdefghi"}


def test_what_most_share_keeps_the_plain_name():
    charts = [Candidate(Part("helm", (f"{repo}/chart",)), f"{repo}/chart", "dev") for repo in "bcdefghi"]
    assert repos_by_name([compose("a", "dev"), *charts]) == {"dev": list("bcdefghi"), "dev-a": ["a"]}
