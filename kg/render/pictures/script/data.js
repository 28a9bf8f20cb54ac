// The page's data, as model.py describes it. A field that has its default value is absent.

import { byId } from "dom";

const { page, rows } = JSON.parse(byId("data").textContent);

// Environments repeat most rows, so each is stored once and named by its number.
for (const view of page.views) {
  Object.assign(view, { nodes: view.nodes ?? [], arrows: view.arrows ?? [] });
  const sections = [view, ...view.nodes].flatMap((part) => part.sections ?? []);
  for (const part of [...sections, ...view.arrows]) part.rows = part.rows?.map((number) => rows[number]);
}

export { page };
