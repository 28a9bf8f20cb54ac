"""The work of the MCP server, which a resident does for it. An answer is the text that its command prints."""

from collections.abc import Callable
from functools import partial
from typing import Any

from cypher.watches import wait_for_watch
from graph_model.errors import KgError
from kg.kept import Kept
from kg.options import BEHIND, answer
from kg.render.callers import render_callers
from kg.render.check import render_report
from kg.render.context import render_bundle
from kg.render.deps import render_dependencies
from kg.render.diff import render_diff
from kg.render.envs import render_differences, render_environments
from kg.render.explain import render_explanation
from kg.render.impact import render_impact
from kg.render.overview import render_overview
from kg.render.plain import naming_repos
from kg.render.rows import render_rows
from kg.render.search import render_caveats, render_results
from kg.render.show import render_shown
from kg.render.terminal import captured, warn
from kg.render.unseen import caveat

MAX_CHARACTERS = 24_000  # About 6,000 tokens.
_RENDERERS: dict[str, Callable[[Any], None]] = {
    "search": render_results,
    "context": render_bundle,
    "show": render_shown,
    "callers": render_callers,
    "diff": render_diff,
    "deps": render_dependencies,
    "compare": render_differences,
    "environments": render_environments,
    "explain": render_explanation,
    "check": render_report,
    "cypher": render_rows,
}


def load_models(kept: Kept, name: str) -> None:
    kept.workspace(name).search("load the models", limit=1)


def refresh(kept: Kept, name: str) -> None:
    kept.workspace(name).refresh()


def ask(kept: Kept, name: str, method: str, arguments: tuple[object, ...], options: dict[str, Any]) -> str:
    """The answer of a method of Workspace. Warnings come first, so that a cut never loses them."""
    workspace = kept.workspace(name)
    reads_files = method == "diff"  # So a stale graph does not bear on it.
    is_caught_up = reads_files or wait_for_watch(workspace.store)
    renderers: dict[str, Callable[[Any], None]] = _RENDERERS | {
        "impact": partial(render_impact, is_listed=not options.get("limit"))
    }
    if method == "overview":  # Its answer is whole, and only the screen is cut.
        renderers[method] = partial(render_overview, limit=options.pop("limit"))
    try:
        result = getattr(workspace, method)(*arguments, **options)
    except KgError as error:
        if not is_caught_up:
            error.args = (f"{error}\n{BEHIND}",)
        raise
    lines: list[str] = []

    def render_apart(result: Any) -> None:
        with captured() as rendered:
            renderers[method](result)
        lines.extend(rendered)

    with captured() as warnings:
        if not is_caught_up:
            warn(BEHIND)
        render_caveats(getattr(result, "notes", []) if method != "impact" else [])
        if reads_files:
            with naming_repos(workspace.roots, workspace.links_of_absent):
                render_apart(result)
        else:
            answer(workspace, result, False, render_apart)
    text = "\n".join((*warnings, *lines)).replace("--limit 0 shows all", "a higher limit shows more")
    if len(text) <= MAX_CHARACTERS:
        return text
    cut = len(text) - MAX_CHARACTERS
    ending = f"[Cut: {cut:,} more characters. Ask a narrower question.]"
    # A cut must not take away that the answer is incomplete.
    return "\n".join(filter(None, (text[:MAX_CHARACTERS], caveat(getattr(result, "unseen", ())), ending)))
