"""The commands that run the tests which a change reaches."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from query.shell import command_line
from tests.support.impacts import impact_of, in_memory

CHANGED = {"go": "Fee", "gradle": "Bank.fee", "dotnet": "Pay.Fee"} | dict.fromkeys(
    ("ruby", "maven", "php", "mix"), "Pay.fee"
)
MAY_HAVE_NONE = "-Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false"
REQUIRE_ALL = "'ARGV.shift(ARGV.size).each { |file| require File.expand_path(file) }'"
COMMANDS = {
    "site": ["python manage.py test shop.tests.Fees.test_fee"],
    "go": [
        "go test ./cart",
        "go test -run '^(TestFee|TestHelped)$' .",
        "go test -tags integration -run '^(TestSlow)$' ./slow",
    ],
    "jest": [
        "npx --no-install jest --runTestsByPath './--watch (a+b).test.js' __tests__/cart.js",
        "node --test test/native.test.js",
    ],
    "vitest": ["npx --no-install vitest run './-u [id].test.ts'"],
    "ruby": [
        "rspec 'spec/pay; touch hit_spec.rb'",
        f"ruby -Ilib -Itest -Ispec -e {REQUIRE_ALL} test/cart_test.rb test/pay_test.rb",
    ],
    "maven": [
        f"mvn test -pl ./web -am '-Dtest=shop.HeirTest,shop.NestedTest,shop.NestedTest$*' {MAY_HAVE_NONE}",
        f"mvn verify {MAY_HAVE_NONE} -Dtest=NONE -Dfailsafe.failIfNoSpecifiedTests=false "
        "-Dit.failIfNoSpecifiedTests=false -pl ./web -am -Dit.test=shop.PayIT",
    ],
    "gradle": ["gradle -p libs/core test --tests bank.BankTest"],
    "dotnet": [
        "dotnet test Shop.Tests.csproj --filter "
        "'FullyQualifiedName~Shop.Tests.CartTests|FullyQualifiedName~Shop.Tests.PayTests'"
    ],
    "rust": ["cargo test --tests -- charges", "cargo test --test=cart"],
    "php": [r"vendor/bin/phpunit --filter '/\b(CartTest|PayTest)::/' ./tests"],
    "mix": ["mix test test/pay_test.exs"],
}


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runners")
    subject = in_memory(folder, Path(__file__).with_name("runners.txt").read_text())
    return folder / "repo", lambda project: impact_of(subject, CHANGED.get(project, "fee"), project)


def output_of(root, command, *more):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-c", " ".join((command.command, *more))],
        cwd=root / command.folder,
        env=os.environ | {"PATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert not list(root.rglob("hit*"))
    return done.stdout


@pytest.mark.parametrize("project", COMMANDS)
def test_each_runner_gets_what_it_would_collect(projects, project):
    found = projects[1](project)
    assert [command.command for command in found.test_commands] == COMMANDS[project]
    assert all(shlex.split(command.command) == command.arguments for command in found.test_commands)
    assert sum(command.files for command in found.test_commands) == len(found.tests)
    assert {command.folder.partition("/")[0] for command in found.test_commands} == {project}


def test_pytest_runs_the_reached_cases_and_no_others(projects):
    root, impact = projects
    (command,) = impact("py").test_commands
    passed = re.findall(r"^PASSED .*?::(.*)", output_of(root, command, "-rp"), re.MULTILINE)
    assert sorted(passed) == [
        "Prepared::test_prepared",
        "TestHeir::test_inherited",
        "TestHeir::test_spared",
        "TestMixed::test_mixed",
        "TestPlain::test_one",
        "test_always",
        "test_direct",
        "test_fixture",
        "test_helped",
        "test_hostile",
    ]


@pytest.mark.skipif(not shutil.which("ruby"), reason="Ruby is not installed.")
def test_minitest_runs_every_file(projects):
    root, impact = projects
    assert "2 runs" in output_of(root, impact("ruby").test_commands[1])


def test_a_test_with_no_known_runner_is_listed_without_a_command(tmp_path):
    fixture = """
        --- pay.js
        export function fee() {}
        --- pay.test.js
        import { fee } from "./pay"
        test("fee", () => fee())
    """
    found = impact_of(in_memory(tmp_path, fixture), "fee")
    assert ([(test.path, test.runner) for test in found.tests], found.test_commands) == (
        [("pay.test.js", None)],
        [],
    )


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed.")
def test_any_name_stays_one_word_on_one_printable_line():
    words = ["a\nb'; echo hit #", "\x1b[2J\\", "é\u202e", "$(echo hit)", ""]
    line = command_line(["printf", "%s\\0", *words])
    assert line.isprintable()
    assert subprocess.run(["bash", "-c", line], capture_output=True).stdout.decode().split("\0") == [
        *words,
        "",
    ]
