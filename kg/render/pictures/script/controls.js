// The switch, the search box and the bar of a focused drawing. They always show the state, and never hold it.

import { byId, html } from "dom";

const fill = (id, options) =>
  byId(id).replaceChildren(...options.map(([value, text]) => html("option", { value }, text)));

export function setUpControls(page, { go, onFind, onAccept }) {
  document.title = byId("title").textContent = page.title;
  byId("switch").firstChild.textContent = page.words.switch;
  byId("switch").hidden = !page.views[0].name;
  fill(
    "view",
    page.views.map(({ name }) => [name, name]),
  );
  fill("way", [
    ["", "Both ways"],
    ["forward", page.words.forward],
    ["backward", page.words.backward],
  ]);
  for (const name of ["view", "way", "steps"])
    byId(name).onchange = ({ target }) => go({ [name]: target.value });
  byId("find").oninput = ({ target }) => onFind(target.value);
  byId("find").onkeydown = (event) => {
    if (event.key === "Enter") onAccept();
    else if (event.key === "ArrowDown") byId("panel").querySelector("a")?.focus();
    else return;
    event.preventDefault();
  };
}

export function showState(state, centre) {
  byId("focus").hidden = !centre;
  byId("centre").textContent = centre?.name;
  const counts = [...new Set([1, 2, 3, Number(state.steps) || 1])];
  fill("steps", [
    ...counts.map((count) => [count, count === 1 ? "1 step" : `${count} steps`]),
    ["0", "Any depth"],
  ]);
  byId("steps").value = state.steps || "1";
  for (const name of ["view", "way", "find"])
    if (byId(name).value !== state[name]) byId(name).value = state[name];
}
