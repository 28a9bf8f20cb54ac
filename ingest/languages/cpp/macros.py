"""Macros that stand where the grammar allows no name. The preprocessor is not run, so they are blanked."""

import re

from ingest.languages.parsing import spaces

_MISLEADING = re.compile(
    rb"""
    ^[ \t]*\#[ \t]*(?:define|if|elif|undef)\b(?!\s*defined\W+__cplusplus)(?P<kept>(?:.*\\\r?\n)*.*)
    | ^[ \t]*\#[ \t]*if(?:def|[ \t]+defined)\W+__cplusplus\W*\n(?:extern\s+"C"\s*\{|\}).*\s*\#[ \t]*endif
    | (?:(?<=class\ )|(?<=struct\ ))[A-Z][A-Z0-9_]{2,}(?=\ +(?!final\b)\w+\s*(?:final\s*)?[:{])
    | \b[A-Z0-9_]+_(?:EXPORT|API|EXTERN|INLINE|NODISCARD|CONSTEXPR|NOEXCEPT|(?:BEGIN|END)_(?:DECLS|NAMESPACE))
      \b(?!\s*[(,)])
    | \b[A-Z_]*(?:GUARDED_BY|LOCKS?_(?:REQUIRED|EXCLUDED|FUNCTION)|ACQUIRED_AFTER|ASSERT_\w+_LOCK)\([^()]*\)
    """,
    re.MULTILINE | re.VERBOSE,
)
_CONDITION = re.compile(rb"(?m)^[ \t]*#[ \t]*(?:if|ifn?def|elif|else|endif)\b(?:.*\\\n)*.*")


def without_conditions(source: bytes) -> bytes:
    """The grammar allows `#if` only between statements and declarations. Without it, every arm is read."""
    return _CONDITION.sub(lambda directive: spaces(directive[0]), source)


def without_macros(source: bytes) -> bytes:
    return _MISLEADING.sub(
        lambda found: re.sub(rb"\S", b" ", found[0]) if found["kept"] is None else found[0], source
    )
