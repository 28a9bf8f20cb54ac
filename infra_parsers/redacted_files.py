"""Redaction of a configuration file or a template that is to be read afterwards.

`redact_text` is for text that people read. It would also take a template's code, an expression of HCL, and
the name by which a manifest asks for a secret, and the file would then deploy something else.
"""

import re
from itertools import starmap

from graph_model.secret_names import looks_generated
from graph_model.secrets import redact_file, redact_source, redact_text, redact_value
from infra_parsers.declared_secrets import HCL, YAML
from infra_parsers.kubernetes.stores import decoded
from infra_parsers.redaction import address_of_secret

_CODE = re.compile(r"\$?\{\{.{0,5000}?\}\}|\{%.{0,5000}?%\}|<%.{0,5000}?%>", re.DOTALL)
_STAND_IN = re.compile(r"\$\{KG_CODE_(\d+)\}")
_DEFAULT = re.compile(
    r'(?i)(\b\w*(?:password|passwd|token|api_?key|secret_?key)\s*\|\s*default\s*\(?)"[^"\n]+"'
)
_HEREDOC = re.compile(r"(?ms)<<-?(\w+)\n.*?^\s*\1$")
_EXPRESSION = re.compile(r"[=:]\s*[a-z_(\[{!]|\$\{|^\s*[a-z_][\w.\[\]*-]*\.[\w.\[\]*-]+,?\s*$")
_ENTRY = re.compile(r"""\s*(?:- )?["']?([\w.-]+)["']?: *["']?([\w./-]+)["']?,?\s*""")
# CloudFormation's functions that take only names, and YAML's alias.
_INTRINSIC = re.compile(
    r"""\s*(?:- )?(?:[\w.-]+: *)?(?:\*[\w-]+|"""
    r"""(?:!|Fn::)?(?:Ref|GetAtt|ImportValue|FindInMap):? +[\w.:\[\], !"'-]+|"""
    r"""!Sub +["']?(?:\$\{[\w.:]+\})+["']?)\s*"""
)
_KEY = re.compile(r"\s*(?:- )?[a-zA-Z]{1,40}:(?= |$)")
_BASE64_VALUE = re.compile(r"""[^:]*: *["']?([A-Za-z0-9+/]{12,}={0,2})["']?,?\s*""")
# The version of a package that is named like a secret.
_DEPENDENCY = re.compile(
    r"""\s*["']?[\w@/.-]+["']? *[:=] *["']?(?:[~^=<>]+ ?\d+|\d+\.\d+\.\d+)[\d.*]*["']?,?\s*"""
)
_SQL_TEXT = re.compile(r"'(?:[^']|'')*+'")
_SQL_WITH_VALUES = re.compile(
    r"(?i)\b(?:insert\s+(?:ignore\s+)?into|replace\s+into|update\s+\S+\s+set|grant|set\s+password|"
    rf"(?:create|alter)\s+(?:user|role|login))\b(?:{_SQL_TEXT.pattern}|[^';])*+"
)
_APPLIED_MIGRATIONS = re.compile(r"""INSERT INTO [\w."`]*schema_migrations[^']*+(?:'\d+'[\s(),]*+)*+""")
_COPIED_ROWS = re.compile(r"(?ims)(?<=from stdin;).*?(?=^\\\.$|\Z)")
_POINTERS = ("key", "secretKey", "property", "objectAlias")
_TAKES_SECRETS = re.compile(r"secretKeyRef|ExternalSecret|SecretProviderClass")
_VARIABLE_NAME = re.compile(r"[A-Z]+(_[A-Z]+\d?)+")


def redact_configuration(path: str, text: str) -> str:
    """With the same lines."""
    if path.endswith(HCL):
        return _redact_hcl(text)
    if path.lower().endswith((".sql", ".ddl")):
        text = _SQL_WITH_VALUES.sub(_without_values, _COPIED_ROWS.sub(_blank, text))
    text = redact_file(path, text) if not path.endswith(YAML) else text
    code: list[str] = []

    def hidden(piece: re.Match[str]) -> str:
        code.append(_DEFAULT.sub(r'\1"REDACTED"', redact_source(piece[0])))
        return f"${{KG_CODE_{len(code) - 1}}}"

    plain = _CODE.sub(hidden, text)
    redacted = redact_text(plain)
    if redacted != plain:
        takes_secrets = path.endswith(YAML) and bool(_TAKES_SECRETS.search(text)) and "kind" in text
        lines = plain.split("\n")
        rows = zip(["", *lines], lines, redacted.split("\n"), strict=False)
        redacted = "\n".join(_line(*row, takes_secrets) for row in rows)
        if path.endswith((".json", ".toml")):  # A number has gone.
            redacted = re.sub(r"(?m)([:=] *)REDACTED(?=[ ,}]*$)", r'\1"REDACTED"', redacted)
    return _STAND_IN.sub(lambda mark: "".join(code[int(mark[1]) : int(mark[1]) + 1]), redacted)


def _line(above: str, before: str, after: str, takes_secrets: bool) -> str:
    if (
        before == after
        or _INTRINSIC.fullmatch(before)
        or _DEPENDENCY.fullmatch(before)
        or _names_a_secret(before, takes_secrets)
    ):
        return before
    if (
        (code := _BASE64_VALUE.fullmatch(before))
        and "://" in (text := decoded(code[1]))
        and address_of_secret("", text) == text
    ):
        return before  # All that is left of a Secret's value.
    if (key := _KEY.match(before)) and not after.startswith(key[0]):
        after = redact_text(before)  # It was taken for the value of the line above.
    name, value = _ENTRY.fullmatch(above), _ENTRY.fullmatch(before)
    if (
        name
        and value
        and (name[1], value[1]) == ("name", "value")
        and redact_value(name[2], value[2]) == value[2]
    ):
        return before
    # The code of a template has to stay whole, though the text around it has gone.
    return after + "".join(mark[0] for mark in _STAND_IN.finditer(before) if mark[0] not in after)


def _names_a_secret(line: str, takes_secrets: bool) -> bool:
    """As `key: password` does in a reference, and `SMTP_PASSWORD: PROD_SMTP_PASSWORD` in a chart's values."""
    entry = _ENTRY.fullmatch(line)
    if entry is None or looks_generated(entry[2]):
        return False
    key, value = entry.groups()
    is_namesake = _VARIABLE_NAME.fullmatch(value) and len({*key.split("_")} & {*value.split("_")}) > 1
    return bool(is_namesake) or (takes_secrets and key in _POINTERS)


def _without_values(statement: re.Match[str]) -> str:
    """Rows and accounts say nothing of a schema, but for the migrations that a dump includes."""
    if _APPLIED_MIGRATIONS.fullmatch(statement[0]):
        return statement[0]
    return _SQL_TEXT.sub(lambda text: f"'REDACTED{_blank(text)}'", statement[0])


def _blank(lines: re.Match[str]) -> str:
    return "\n" * lines[0].count("\n")


def _redact_hcl(text: str) -> str:
    """What has no quotes is an expression, except in a heredoc."""
    text = redact_source(text)
    in_heredocs = {
        number
        for heredoc in _HEREDOC.finditer(text)
        for first in [text.count("\n", 0, heredoc.start())]
        for number in range(first + 1, first + heredoc[0].count("\n"))
    }

    def line(number: int, pair: tuple[str, str]) -> str:
        before, after = pair
        is_code = "${" in before if number in in_heredocs else _EXPRESSION.search(before) or "<<" in before
        return before if is_code or before.count('"') != after.count('"') else after

    pairs = zip(text.split("\n"), redact_text(text).split("\n"), strict=True)
    return "\n".join(starmap(line, enumerate(pairs)))
