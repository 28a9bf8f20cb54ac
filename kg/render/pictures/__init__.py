"""Answers as pictures: one page that works offline, whatever it shows.

Python says what there is (`model.py`). The modules in `script/` fold it, lay it out, search it and save it,
and know nothing of any command. To draw another answer, write one function that makes a `Page`, as `diff.py`
does, and give that to `page.print_page`:

    nodes = [Node(module.id, module.name, "module", home=module.service) for module in answer.modules]
    arrows = [Arrow(use.source, use.target) for use in answer.uses]
    view = View("", nodes, arrows, caveats=caveats(answer.unseen))
    print_page(Page("Modules", [view], Words("Imports", "Imported by"), Legend("imports")))

A page may have several views, between which the reader switches; `services.view_of` gives an environment's.
So that a large view opens readable, give each node its `folds`, such as its folder and its file, or let
`folding.fold` find them from the arrows. `sections.py` has the parts of the side panel that answers share.
"""
