import pytest

import kg
from ingest.languages import languages
from tests.languages.conformance import CAPABILITIES, cases, failures, key_of

CASES = [case for case in (*cases(), *cases("templates")) if not case.absent_because]


def linked(case, folder, save):
    for path, text in case.files.items():
        (folder / key_of(path)).parent.mkdir(parents=True, exist_ok=True)
        (folder / key_of(path)).write_bytes(save(text))
    return kg.build_graph(*sorted(folder.iterdir()), workers=0)


def shape(graph):
    return set(graph.nodes), {key: edge.properties for key, edge in graph.edges.items()}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.language}-{case.capability}-{case.title}")
def test_case(case, tmp_path):
    assert list(case.claims())
    built = linked(case, tmp_path / "clean", str.encode)
    assert not built.problems
    assert list(failures(case, built.graph)) == []

    from_windows = linked(
        case, tmp_path / "windows", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert shape(from_windows.graph) == shape(built.graph)


@pytest.mark.parametrize("language", [name for name, language in languages().items() if language.grammars])
def test_each_capability_is_shown_or_said_to_be_absent(language):
    assert {case.capability for case in cases() if case.language == language} == set(CAPABILITIES)


@pytest.mark.parametrize("language", sorted({case.language for case in CASES}))
def test_half_written_files_do_not_stop_linking(language, tmp_path):
    """Editors save files cut at any point, and with any line missing."""
    written = 0
    for number, case in enumerate(case for case in CASES if case.language == language):
        for path, text in case.files.items():
            lines = text.splitlines(keepends=True)
            damaged = [text[:end] for end in range(7, len(text), len(text) // 5 + 1)]
            damaged += ["".join(lines[:gone] + lines[gone + 1 :]) for gone in range(0, len(lines), 5)]
            for version, content in enumerate(damaged):
                file = tmp_path / "repo" / f"{number}-{version}" / path
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(content, encoding="utf-8")
                written += 1
    built = kg.build_graph(tmp_path / "repo", workers=0)
    assert sum(node.label == "File" for node in built.graph.nodes.values()) + len(built.skipped) == written
