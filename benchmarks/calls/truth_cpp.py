"""Prints what Clang resolves each call to. Usage: python truth_cpp.py FOLDER, with the package libclang.

It reads the sources that are not tests, with the compiler's options in CXXFLAGS.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clang.cindex import CursorKind, Index

_CALLED = re.compile(r"\b([A-Za-z_]\w*)\s*\(")


def cursors(folder: Path) -> Iterator[Any]:
    builtin = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
    options = [
        "-std=c++17",
        f"-isystem{builtin}",
        *(f"-I{folder / name}" for name in (".", "include", "src")),
    ]
    for source in sorted(folder.rglob("*")):
        if source.suffix in (".cc", ".cpp") and not re.search("test|bench", str(source.relative_to(folder))):
            unit = Index.create().parse(source, [*options, *os.environ.get("CXXFLAGS", "").split()])
            for top in unit.cursor.get_children():
                if top.location.file and top.location.file.name.startswith(str(folder)):
                    yield from top.walk_preorder()


def main(folder: Path) -> None:
    def place(cursor: Any) -> tuple[str, int]:
        return os.path.relpath(cursor.location.file.name, folder), cursor.location.line

    calls, definitions, named = {}, {}, set()
    for cursor in cursors(folder):
        if cursor.location.file is None:
            continue
        if cursor.kind.is_declaration() and cursor.is_definition():
            definitions.setdefault(cursor.get_usr(), set()).add(place(cursor))
        if cursor.kind == CursorKind.CALL_EXPR and (callee := cursor.referenced) and callee.location.file:
            member = next((c for c in cursor.get_children() if c.kind == CursorKind.MEMBER_REF_EXPR), cursor)
            at = place(member if member.spelling == cursor.spelling and member.location.file else cursor)
            is_written = (
                callee.kind.name in ("FUNCTION_DECL", "CXX_METHOD", "CONSTRUCTOR")
                and not callee.is_default_method()
            )
            calls[*at, callee.get_usr()] = cursor.spelling, place(callee), is_written
            if callee.is_pure_virtual_method():
                definitions.setdefault(callee.get_usr(), set()).add(place(callee))
            named.add((*at, cursor.spelling))
    paths = sorted({path for path, _, _ in calls if not path.startswith("..")})
    lines = {path: (folder / path).read_text(errors="replace").split("\n") for path in paths}
    for (path, line, key), (name, declared, is_written) in calls.items():
        if path not in lines:
            continue
        call = {
            "path": path,
            "line": line,
            "outcome": "outside" if declared[0].startswith("..") else "unknown",
        }
        # An operator, a conversion or a call that a macro makes has no name on its line.
        is_named = is_written and re.search(rf"\b{re.escape(name)}\b[^=;,]*[({{]", lines[path][line - 1])
        # With a body for each platform, or none that Clang could read, the target is not known.
        if call["outcome"] == "unknown" and is_named and len(bodies := definitions.get(key, ())) == 1:
            ((target_path, target_line),) = bodies
            call |= {"outcome": "inside", "target_path": target_path, "target_line": target_line}
        print(json.dumps(call))
    for path, texts in lines.items():  # Macros, templates and code that is not compiled.
        for line, text in enumerate(texts, 1):
            if any(
                (path, line, name) not in named
                for name in set(_CALLED.findall(text)) - {"if", "while", "for", "return"}
            ):
                print(json.dumps({"path": path, "line": line, "outcome": "unknown"}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
