import pytest

from graph_model.errors import KgError
from ingest.scan.config import read_settings
from tests.support.build import build


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[scan\n", r"not valid TOML.*line 1"),
        ("[scan]\nexlude = []\n", r"no key `exlude` in \[scan\]. Did you mean `exclude`"),
        ("[enviroments]\n", r"at the top level. Did you mean `environments`"),
        (
            "[services.api]\nsource = 'a'\nzzz = 1\n",
            r"no key `zzz` in \[services\]. The keys there are source",
        ),
        ("[scan]\nexclude = 'docs'\n", r"Expected `array`, got `str` at `scan.exclude`"),
        ("[roles]\ntests = ['a']\n", r"'tests'.*roles"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "kg.toml").write_text(text)
    with pytest.raises(KgError, match=f"kg.toml.*{message}"):
        read_settings(tmp_path / "kg.toml")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "kg.toml").write_bytes("[scan]\r\nexclude = ['docs']\r\n".encode("utf-8-sig"))
    assert read_settings(tmp_path / "kg.toml").scan.exclude == ["docs"]


def test_the_first_roots_file_applies(tmp_path):
    built = build(tmp_path, "--- kg.toml\n[scan]\nexclude = ['b.py']\n--- a.py\n--- b.py\n")
    assert "file:repo:a.py" in built.graph.nodes
    assert "file:repo:b.py" not in built.graph.nodes


def test_entries_that_match_nothing_are_reported(tmp_path):
    built = build(
        tmp_path,
        """
        --- kg.toml
        services = {web = {source = ".", entry = "nosuch.py"}, wbe = {source = "."}}
        check.accept = {"unread-*:gone:*" = "It is old."}
        --- compose.yaml
        services: {web: {image: web}}
        """,
    )
    messages = " ".join(problem.message for problem in built.problems)
    assert all(word in messages for word in ("nosuch.py", "services.wbe", "unread-*:gone:*"))
