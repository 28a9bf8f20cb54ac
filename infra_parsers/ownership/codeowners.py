"""A CODEOWNERS file, by the rules of GitHub or by those of GitLab."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from graph_model.place import Place, Problem
from graph_model.tree import CODEOWNERS_PATHS
from infra_parsers.ownership.claim import Claim
from infra_parsers.ownership.patterns import ANY_FOLDERS, is_literal, matches, segments_of

Host = Literal["GitHub", "GitLab"]

# Each host reads the first of its own that exists.
LOCATIONS: dict[Host, tuple[str, ...]] = {"GitHub": CODEOWNERS_PATHS[:3], "GitLab": CODEOWNERS_PATHS[1:]}
_INVALID = "invalid CODEOWNERS"
_LONGEST_LINE = 10_000
_BELOW = [ANY_FOLDERS, "*"]
_ENTRY = re.compile(r"((?:\\.|\S)+)\s*(.*)")
_EMAIL = r"[\w.+%'-]+@[\w-]+(?:\.[\w-]+)+"
_GITHUB_OWNER = re.compile(rf"@[\w-]+(?:/[\w.-]+)?|{_EMAIL}")
_GITLAB_OWNER = re.compile(
    rf"(?<![\w@.+%'-])(?:@@(?:developer|maintainer|owner)s?\b|@\w(?:[\w./-]*[\w-])?|{_EMAIL})", re.IGNORECASE
)
_HEADING = re.compile(r"(?P<optional>\^)?\[(?P<name>[^]]*)\](?:\[[^]]*\])?(?P<owners>.*)")
_SURE_HEADING = re.compile(r"^[ \t]*\^?\[[^]\n]{3,200}\](?:\[\d+\])?(?:\s|$)", re.MULTILINE)

_Report = Callable[[str], None]


class Rule(NamedTuple):
    line: int
    patterns: list[list[str]]
    teams: list[str]
    section: str = ""  # In lower case.
    is_exclusion: bool = False


class _Section(NamedTuple):
    name: str = ""
    is_optional: bool = False


class CodeOwners:
    def __init__(self, file: str, text: str, host: Host, problems: list[Problem]) -> None:
        self._file = file
        self._sections = {"": _Section()}
        self._section: tuple[str, list[str]] = "", []  # The one being read, with its default owners.
        self._by_segment: dict[str, list[Rule]] = {}  # By a name that a path must have. Else under "".
        self.teams: set[str] = set()
        read = self._gitlab_line if host == "GitLab" else _github_line
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):

            def report(message: str, number: int = number) -> None:
                problems.append(Problem(Place(file, number), _INVALID, message))

            if len(line) > _LONGEST_LINE:
                report(f"The line has over {_LONGEST_LINE:,} characters, and was skipped.")
            elif line and not line.startswith("#") and (rule := read(line, number, report)):
                key = next(filter(is_literal, reversed(rule.patterns[0])), "")
                self._by_segment.setdefault(key, []).append(rule)
                self.teams.update(rule.teams)

    def claims(self, path: str) -> list[Claim] | None:
        """In each section an exclusion decides, or else the last match. None if no rule matches."""
        segments = path.split("/")
        candidates = (rule for key in {"", *segments} for rule in self._by_segment.get(key, ()))
        matching = [
            rule for rule in candidates if any(matches(pattern, segments) for pattern in rule.patterns)
        ]
        deciding = {rule.section: rule for rule in sorted(matching, key=lambda r: (r.is_exclusion, r.line))}
        claims = [
            Claim(team, Place(self._file, rule.line), "CODEOWNERS", *self._sections[rule.section])
            for rule in deciding.values()
            for team in rule.teams
        ]
        return sorted(claims, key=lambda claim: claim.is_optional) if matching else None

    def _gitlab_line(self, line: str, number: int, report: _Report) -> Rule | None:
        if line.startswith(("[", "^[")):
            self._gitlab_heading(line, report)
            return None
        (pattern, owners), (section, defaults) = _entry(line), self._section
        if pattern.startswith("!"):
            return Rule(number, [_gitlab_pattern(pattern[1:])], [], section, is_exclusion=True)
        if not (owners or defaults):
            report("The line names no owner, and its section has no default one.")
        teams = _gitlab_owners(owners, report) if owners else defaults
        return Rule(number, [_gitlab_pattern(pattern)], teams, section)

    def _gitlab_heading(self, line: str, report: _Report) -> None:
        heading = _HEADING.fullmatch(line)
        if not heading or not (name := heading["name"].strip()):
            report("A section's heading is a name in square brackets. GitLab skips this one.")
            return
        # Headings of one name make one section, which is optional only if they all say so.
        first = self._sections.get(name.lower(), _Section(name, True))
        self._sections[name.lower()] = _Section(first.name, first.is_optional and bool(heading["optional"]))
        self._section = name.lower(), _gitlab_owners(heading["owners"], report)


def choose(files: Mapping[str, str], remotes: Callable[[], Sequence[str]]) -> tuple[str, Host] | None:
    """Of a repository's files by path, the one that its host reads, and that host."""
    read = {host: next((path for path in paths if path in files), "") for host, paths in LOCATIONS.items()}
    if not (read["GitHub"] or read["GitLab"]):
        return None
    is_gitlab = read["GitLab"] and (
        not read["GitHub"]
        or (read["GitHub"] == read["GitLab"] and _SURE_HEADING.search(files[read["GitLab"]]))
        or next(_hosts(remotes()), None) == "GitLab"
    )
    host: Host = "GitLab" if is_gitlab else "GitHub"
    return read[host], host


def _hosts(remotes: Sequence[str]) -> Iterator[Host]:
    return (host for remote in remotes for host in LOCATIONS if host.lower() in remote.partition("/")[0])


def _entry(line: str) -> tuple[str, str]:
    """The pattern, and the rest."""
    entry = _ENTRY.match(line)
    assert entry  # The line is stripped and not empty.
    return entry[1], entry[2]


def _github_line(line: str, number: int, report: _Report) -> Rule | None:
    pattern, rest = _entry(line)
    owners, unescaped = rest.partition("#")[0].split(), re.sub(r"\\.", "_", pattern)
    if wrong := [owner for owner in owners if not _GITHUB_OWNER.fullmatch(owner)]:
        fault = f"{wrong[0][:60]!r} is no @user, @org/team or email address"
    elif pattern.startswith(("!", r"\#")):
        fault = "GitHub's patterns cannot start with `!` or `\\#`"
    elif "[" in unescaped or "***" in unescaped:
        fault = "GitHub's patterns have no `[ ]` ranges and no `***`"
    elif not segments_of(pattern):
        fault = "`/` alone matches no file. `*` matches all"
    else:
        return Rule(number, _github_patterns(pattern), [owner.lower() for owner in owners])
    report(f"{fault}. The line was skipped.")
    return None


def _github_patterns(pattern: str) -> list[list[str]]:
    """As in .gitignore, but that `docs/*` does not reach into folders."""
    segments = segments_of(pattern)
    if "/" not in pattern.rstrip("/"):
        segments.insert(0, ANY_FOLDERS)
    if pattern.endswith("/") or segments[-1] == ANY_FOLDERS:
        return [segments + _BELOW]
    return [segments] if segments[-1] == "*" else [segments, segments + _BELOW]


def _gitlab_pattern(pattern: str) -> list[str]:
    """Only a first slash anchors it, and only a last one makes it mean a folder."""
    segments = [ANY_FOLDERS] * (not pattern.startswith("/")) + segments_of(pattern)
    if pattern.endswith("/"):
        return segments + _BELOW
    return (
        [*segments[:-1], "*"] if pattern.endswith(ANY_FOLDERS) and segments[-1] == ANY_FOLDERS else segments
    )


def _gitlab_owners(text: str, report: _Report) -> list[str]:
    """GitLab has no comments at the end of a line, so it takes the owners that one mentions too."""
    if wrong := [word for word in text.partition("#")[0].split() if not _GITLAB_OWNER.search(word)]:
        report(f"{wrong[0][:60]!r} is no @user, @group, @@role or email address, and was ignored.")
    return [owner.lower() for owner in _GITLAB_OWNER.findall(text)]
