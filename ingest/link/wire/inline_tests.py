"""Test code in a file that is not a test, such as Rust's `#[cfg(test)]` modules."""

from ingest.resolve.units import At, Body


def is_inline_test(at: At) -> bool:
    unit = at.unit
    return unit.role != "test" and any(Body(unit, scope).has("test") for scope in unit.enclosing(at.scope))
