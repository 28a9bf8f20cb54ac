"""The parts of the side panel that several pages share."""

from collections.abc import Sequence

from kg.render.pictures.model import Row, Section
from kg.render.plain import count, where
from kg.render.teams import looks_after
from kg.render.tests import Tested, file_of, in_folder
from kg.render.unseen import told
from query.teams import Team
from query.unseen import UnseenItem


def counted(title: str, rows: list[Row], columns: Sequence[str] = (), *, searched: bool = False) -> Section:
    return Section(f"{title} ({len(rows):,})", rows, list(columns), searched)


def folded(section: Section) -> Section:
    section.folded = True
    return section


def facts(**values: str | None) -> Section:
    return Section("Details", [Row(name.capitalize(), (value,)) for name, value in values.items() if value])


def caveats(unseen: Sequence[UnseenItem]) -> list[str]:
    things = count(len(unseen), "thing")
    return [f"This may be incomplete, since kg could not read {things}."] if unseen else []


def left_out(number: int, noun: str, plural: str = "") -> list[str]:
    return [f"The picture lacks {count(number, noun, plural)}; --limit 0 draws all."] if number > 0 else []


def unseen_section(unseen: Sequence[UnseenItem]) -> Section:
    return folded(counted("Not read", [Row(told(item), places=(item.remedy,)) for item in unseen]))


def teams_section(teams: Sequence[Team]) -> Section:
    return counted("Teams to tell", [Row(team.name, (looks_after(team),), (where(team),)) for team in teams])


def tests_sections(answer: Tested) -> list[Section]:
    files = [Row(file_of(test), (test.confidence,) * is_doubtful(test.confidence)) for test in answer.tests]
    commands = [Row(command.runner, (in_folder(command),)) for command in answer.test_commands]
    return [folded(counted("Test files to run", files)), folded(counted("Commands that run them", commands))]


def is_doubtful(confidence: str) -> bool:
    return confidence in ("inferred", "ambiguous")
