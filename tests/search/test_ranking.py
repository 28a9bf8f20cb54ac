import pytest

import kg
from tests.search.project import names, paths
from tests.support.commands import run, run_json


def signals(found, name):
    (hit,) = [hit for hit in found.results if hit.qualified_name == name]
    return {signal.name: signal for signal in hit.signals}


@pytest.mark.parametrize("second_pass", [True, False])
def test_the_implementation_beats_a_helper_a_migration_and_a_test(portal, second_pass):
    found = portal.search("where is authentication handled", second_pass=second_pass)
    assert found.results[0].path == "web/app/auth/login.py"


@pytest.mark.parametrize(
    ("query", "role"),
    [("tests for authentication", "test"), ("the migration for authentication", "migration")],
)
def test_a_question_may_ask_for_what_is_otherwise_demoted(portal, query, role):
    assert portal.search(query).results[0].role == role


def test_a_cryptic_name_is_found_through_its_callers(portal):
    found = portal.search("event processing", explain=True, limit=0)
    assert "proc_evt" in names(found)[:5]
    assert "called by process_" in signals(found, "proc_evt")["callers"].why
    assert "fmt_ts" not in names(found)[:5]


def test_a_helper_with_other_words_follows_its_caller(portal):
    found = names(portal.search("how is a partial refund calculated"))
    assert found[0] == "refund_customer"
    assert "apportion" in found[:5]
    assert "clamp" not in found[:5]


def test_what_a_report_says_counts_more_than_what_is_pasted_into_it(portal):
    refund, token = "a customer gets a partial refund", "a random token for tracking links"
    report = "It goes wrong\n{}\n```\n{}\n```"
    assert names(portal.search(report.format(refund, token), second_pass=False))[0] == "refund_customer"
    assert names(portal.search(report.format(token, refund), second_pass=False))[0] == "make_token"


def test_a_query_that_is_all_pasted_still_finds_its_code(portal):
    assert names(portal.search("```\nq, r = divmod(n * d, 365)\n```"))[0] == "apportion"


def test_the_last_line_of_a_long_function_finds_all_of_it(portal):
    hit = portal.search("watermark the spreadsheet").results[0]
    assert (hit.name, hit.line, hit.end_line) == ("monthly_report", 1, 303)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("fmt_ts", "fmt_ts"),
        ("`post()`", "post"),
        ("Session.__init__", "Session.__init__"),
        ("Session::__init__", "Session.__init__"),
        ("app.core.maths.clamp", "clamp"),
        ("test_authentication_is_handled", "test_authentication_is_handled"),
        ("core/maths.py", "maths.py"),
    ],
)
def test_an_exact_name_comes_first(portal, query, first):
    found = portal.search(query)
    assert (names(found)[0], found.missing) == (first, [])


def test_a_name_that_does_not_exist_is_said_not_to_before_the_near_matches(portal):
    assert portal.search("verify_passphrase").missing == ["verify_passphrase"]
    assert portal.search("who calls Session.close_all here").missing == ["Session.close_all"]
    assert portal.search("does it use OAuth2 or PostgreSQL").missing == []
    first, second, *_ = run("search", "verify_passphrase", "-w", portal.name).stdout.splitlines()
    assert "Nothing in this workspace is named `verify_passphrase`" in first
    assert "verify_password" in second


def test_words_that_occur_nowhere_are_said_not_to(portal):
    assert "No word of the query occurs" in portal.search("giraffe saxophone").notes[0]
    assert portal.search("charge the card").notes == []


@pytest.mark.parametrize("folder", ["images", "pages"])
def test_near_breaks_a_tie(portal, folder):
    found = portal.search("drop a cache entry", near=f"web/app/{folder}")
    assert paths(found)[0] == f"web/app/{folder}/cache.py"


def test_near_a_file_favours_its_folder(portal):
    assert paths(portal.search("evict", near="views.py"))[0] == "web/app/pages/cache.py"


@pytest.mark.parametrize(
    ("query", "name", "kind"),
    [
        ("how to renew certificates", "Rotating certificates", "section"),
        ("which service is mailhog", "mailer", "email"),
        ("the flag for the dark theme", "dark-theme", "flag"),
        ("GATEWAY_URL", "GATEWAY_URL", "envvar"),
    ],
)
def test_what_is_not_code_is_found(portal, query, name, kind):
    assert (name, kind) in [(hit.name, hit.kind) for hit in portal.search(query, limit=2).results]


def test_explained_signals_add_up_to_the_score(portal):
    found = portal.search("charge the card", explain=True)
    for hit in found.results:
        assert sum(signal.points for signal in hit.signals) == pytest.approx(hit.score, abs=0.01)
    assert {"keywords", "vector", "second pass"} <= signals(found, "collect_invoice").keys()
    plain = portal.search("charge the card", explain=True, second_pass=False)
    assert "second pass" not in signals(plain, "collect_invoice")
    assert "vector" in run("search", "charge the card", "--explain", "-w", portal.name).stdout


@pytest.mark.parametrize(
    "noise",
    [
        "/",
        "tb-*",
        '"',
        "AND OR NOT",
        "a:b^2~ (c [d TO {e",
        "\\",
        "+ - && || !",
        "'}) RETURN 1 //",
        "\0\x1b[2J",
        "\udc80",
    ],
)
def test_query_syntax_is_only_text(portal, noise):
    assert "verify_password" in names(portal.search(f"verify password {noise}"))[:2]
    assert portal.search(noise).truncated in (True, False)


def test_a_query_may_have_more_words_than_lucene_has_clauses(portal):
    filler = " ".join(f"{a}{b}{c}q" for a in "bcdfghjklmn" for b in "aeiouyrstvw" for c in "bcdfghjklmnp")
    assert "monthly_report" in names(portal.search(f"watermark spreadsheet\n{filler}"))[:3]


@pytest.mark.parametrize(
    ("query", "message"), [(" ", "empty"), ("word " * 30_000, "limit")], ids=["empty", "long"]
)
def test_a_query_out_of_bounds_is_refused(portal, query, message):
    with pytest.raises(kg.KgError, match=message):
        portal.search(query)


def test_the_command_gives_the_contracted_fields_and_says_when_it_cut(portal):
    found = run_json("search", "charge", "the", "card", "--limit", 2, "-w", portal.name)
    assert {"id", "name", "qualified_name", "kind", "role", "path", "line", "score"} <= found["results"][
        0
    ].keys()
    assert (len(found["results"]), found["truncated"]) == (2, True)
    piped = run("search", "-", "--limit", 2, "-w", portal.name, input="charge the card").stdout
    assert found["results"][0]["path"] in piped
    assert "--limit 0" in piped


def test_one_cypher_query_goes_from_meaning_to_the_runtime(portal):
    arguments = "--name", "meaning-to-runtime", "--embed", "collect an invoice", "-p", "hits=1"
    (row,) = run_json("cypher", *arguments, "-w", portal.name)["rows"]
    assert (row["symbol"], row["service"], row["depends_on"]) == ("collect_invoice", "web", ["gateway"])
