"""Measures `kg diff` on a repository's real commits.

    python -m benchmarks.breaks CLONE... [--whole 40] [--removals 20]

Whole commits were merged, so each error on one is printed, to be judged. A commit that removed or renamed a
declaration is applied again without its edits to the other files that named it, and kg should name those
files. Regular expressions find such commits, so the truth owes nothing to kg's parsers.
"""

import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

import kg
from ingest.state import State
from query.diff.answer import Diff

_SOURCE = (".py", ".go", ".java", ".kt", ".cs", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".rb", ".rs", ".php")
_DECLARATION = re.compile(
    r"(?m)\b(?:def|fn|fun|function|class|interface|enum|struct|trait|record) +(?:self\.)?(\w{4,})"
    r"|^func +(?:\([^)]*\) *)?(\w{4,})|^(?:export |pub )?(?:type|const) +(\w{4,})|^([A-Z][A-Z_\d]{3,}) *="
    r"|^[ \t]*(?:public|protected|internal) [\w<>\[\],.? ]*?(\w{4,}) *[({=;]"
    r"|^\t([A-Z]\w{3,}) +[\w.*\[\]]+ *(?:`.*`)?$"  # A Go struct's field.
    r"|^\t([A-Z]\w{3,})\(.*\) [\w(*\[].*[^{,]$"  # The methods of interfaces: in Go, then in Java and C#.
    r"|^[ \t]+(?!return |throw |new |await |else |yield )\w[\w<>\[\],.? ]* (\w{4,})\([^=;]*\)[\w ,]*;"
)
_NOT_CODE = re.compile(
    r'"""[\s\S]*?"""|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|//.*|#(?!\[).*|`[^`$]*`'
)
_OVERRIDE = re.compile(r"@Override\b[^({;]*\(")  # Its name is another's, perhaps a library's.
_MOST_FILES = 40  # A wider commit takes long and is seldom reviewed.
_MOST_COMMITS = 1500


def git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def code_of(folder: Path, commit: str, path: str) -> str:
    return _NOT_CODE.sub("", git(folder, "show", f"{commit}:{path}"))


def declared_in(code: str) -> set[str]:
    return {match[match.lastindex or 0] for match in _DECLARATION.finditer(_OVERRIDE.sub("(", code))}


def users_of_removals(folder: Path, commit: str) -> dict[str, set[str]]:
    """The edited files that only used what the commit removes, each with the names that it used."""
    listed = git(folder, "diff", "--name-status", "--no-renames", "-z", f"{commit}^", commit).split("\0")
    files = {
        path: how for how, path in zip(listed[::2], listed[1::2], strict=False) if path.endswith(_SOURCE)
    }
    if not 2 <= len(files) <= _MOST_FILES:
        return {}
    old = {path: code_of(folder, f"{commit}^", path) for path, how in files.items() if how != "A"}
    new = {path: code_of(folder, commit, path) for path, how in files.items() if how != "D"}
    declared = {path: declared_in(code) for path, code in old.items()}
    removed = set().union(*declared.values()).difference(*map(declared_in, new.values()))
    users = {}
    for path in sorted(old.keys() & new.keys()):
        had, has = (set(re.findall(r"\w+", side[path])) for side in (old, new))
        names = {name for name in removed & (had - has) if not _is_declared_elsewhere(folder, commit, name)}
        if names and not removed & declared[path]:
            users[path] = names
    return users


def _is_declared_elsewhere(folder: Path, commit: str, name: str) -> bool:
    """Then the user's word may have meant that one."""
    arguments = [
        "git",
        "-C",
        str(folder),
        "grep",
        "-hw",
        "-F",
        name,
        commit,
        "--",
        *(f"*{end}" for end in _SOURCE),
    ]
    return name in declared_in(subprocess.run(arguments, capture_output=True).stdout.decode(errors="replace"))


def commits_of(folder: Path) -> list[str]:
    return git(folder, "rev-list", "--min-parents=1", "--max-parents=1", f"-{_MOST_COMMITS}", "HEAD").split()


def removals(folder: Path, commits: list[str]) -> Iterator[tuple[str, dict[str, set[str]]]]:
    for commit in commits:
        try:
            if users := users_of_removals(folder, commit):
                yield commit, users
        except subprocess.CalledProcessError:  # The clone lacks one of its files.
            continue


def applied(folder: Path, commit: str, reverted: list[str], state: State) -> Diff | None:
    try:
        git(folder, "checkout", "--quiet", "--force", "--detach", commit)
        if reverted:
            git(folder, "checkout", f"{commit}^", "--", *reverted)
        return kg.diff(folder, revisions=f"{commit}^", state=state)
    except (subprocess.CalledProcessError, kg.KgError) as error:
        click.echo(f"  {commit[:10]} cannot be compared: {error}")
        return None


def measure(folder: Path, whole: int, most_removals: int) -> Counter[str]:
    commits, state, totals = commits_of(folder), State(), Counter[str]()
    for commit in commits:
        if totals["whole"] == whole:
            break
        has_source = any(
            path.endswith(_SOURCE) for path in git(folder, "show", "--format=", "--name-only", commit).split()
        )
        if has_source and (diff := applied(folder, commit, [], state)):
            totals.update(["whole", *(f"with {level}s" for level, number in diff.counts.items() if number)])
            for one in diff.breaks:
                user = one.users[0]
                click.echo(
                    f"  {commit[:10]} {one.level}: {one.message} {user.path}:{user.line} {user.source}"
                )
    for commit, users in removals(folder, commits) if most_removals else ():
        if diff := applied(folder, commit, list(users), state):
            levels = {user.path: user.level for one in diff.breaks[::-1] for user in one.users[::-1]}
            totals.update(["removals", *(levels.get(path, "missed") for path in users)])
            for path in users.keys() - levels.keys():
                click.echo(f"  {commit[:10]} missed {path}: {', '.join(sorted(users[path]))}")
        if totals["removals"] == most_removals:
            break
    return totals


def summary(totals: Counter[str]) -> str:
    named = totals["error"] + totals["warning"]
    return (
        f"Of {totals['whole']} whole commits, {totals['with errors']} have errors "
        f"and {totals['with warnings']} warnings. Of the {named + totals['missed']} files of "
        f"{totals['removals']} removals, {named} are named, {totals['error']} as errors."
    )


@click.command()
@click.argument("clones", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--whole", default=40, help="How many of each repository's latest commits to take whole.")
@click.option("--removals", "most_removals", default=20, help="How many to apply without their users' edits.")
def main(clones: tuple[Path, ...], whole: int, most_removals: int) -> None:
    totals = Counter[str]()
    for clone in clones:
        with tempfile.TemporaryDirectory() as scratch:
            git(Path(scratch), "clone", "--quiet", "--shared", "--no-checkout", str(clone.resolve()), "repo")
            click.echo(f"{clone} at {git(Path(scratch, 'repo'), 'rev-parse', '--short', 'HEAD').strip()}")
            own = measure(Path(scratch, "repo"), whole, most_removals)
        click.echo(summary(own))
        totals += own
    click.echo(f"In all: {summary(totals)}")


if __name__ == "__main__":
    main()
