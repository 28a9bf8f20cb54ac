// The page: each change goes to the URL, and `render` then makes everything agree with it.

import { setUpControls, showState } from "controls";
import { page } from "data";
import { byId } from "dom";
import { draw } from "drawing";
import { find } from "find";
import { Graph } from "graph";
import { withInside } from "groups";
import { highlight } from "highlight";
import { imageOf, savePng, saveSvg } from "image";
import { listenToKeys, makeTabStop } from "keyboard";
import { drawLegend } from "legend";
import { linkPanel, matchesPanel, nodePanel, summaryPanel } from "panel";
import { sceneOf } from "scene";
import { linkTo, NO_SELECTION, readState, WHOLE } from "state";
import { Viewport } from "viewport";

const [drawing, panel] = [byId("drawing"), byId("panel")];
const viewport = new Viewport(byId("canvas"), drawing);
let state, graph, scene, sceneKey, matches;

function go(change, { replaces = false } = {}) {
  const url = linkTo({ ...state, ...change });
  if (url !== location.hash) history[replaces ? "replaceState" : "pushState"](null, "", url);
  render();
}

const around = (id) => ({ ...WHOLE, focus: id });

/** A node that is hidden, or whose way to the change is, gets a drawing of its own. */
function selecting(id) {
  const needed = [id, ...(page.leads_to_change ? graph.reach(id, "forward").map((step) => step.id) : [])];
  const isDrawn = needed.every((id) => scene.boxOf.get(id)?.node) && !scene.asideIds.has(id);
  return { ...NO_SELECTION, node: id, find: "", ...(isDrawn ? {} : around(id)) };
}

const links = {
  node: (id) => linkTo({ ...state, ...selecting(id) }),
  focus: (id) => linkTo({ ...state, ...around(id) }),
};

function onItem({ node, key, isOpen }) {
  const without = (keys) => keys.filter((other) => other !== key);
  if (node) go(selecting(node.id));
  else if (isOpen) go({ open: without(state.open), closed: [...without(state.closed), key] });
  else go({ open: [...without(state.open), key], closed: without(state.closed) });
  const item = withInside(scene.roots).find((item) => item.key === key);
  if (!node) (item.outline ?? item.element).scrollIntoView({ block: "center", inline: "center" });
  item.element.focus();
}

const onLink = ({ arrows: [{ source, target }] }) =>
  go({ ...NO_SELECTION, from: source, to: target, find: "" });

function partOf(centre) {
  if (!centre) return graph.view;
  const steps = Number(state.steps || 1) || Infinity;
  const forward = state.way === "backward" ? 0 : page.leads_to_change ? Infinity : steps;
  return graph.around(centre.id, { forward, backward: state.way === "forward" ? 0 : steps });
}

/** Whether the drawing is a new one. */
function redraw(centre) {
  const key = linkTo({ ...state, ...NO_SELECTION, find: "" });
  if (key === sceneKey) return false;
  sceneKey = key;
  scene = sceneOf(partOf(centre), centre, graph.view.aside, state);
  draw(drawing, scene, { onItem, onLink });
  return true;
}

function render() {
  state = readState(page.start ?? {});
  const view = page.views.find(({ name }) => name === state.view) ?? page.views[0];
  state.view = view.name;
  if (graph?.view !== view) graph = new Graph(view);
  const [node, centre] = [graph.nodes.get(state.node), graph.nodes.get(state.focus)];
  showState(state, centre);
  const isNew = redraw(centre);
  const link = scene.links.find(({ arrows }) =>
    arrows.some(({ source, target }) => source === state.from && target === state.to),
  );
  matches = find(graph, state.find);
  highlight(scene, graph, { node, link, matches });
  showPanel(node, link);
  legendAt(byId("legend"), byId("canvas").offsetWidth - 32);
  if (isNew) viewport.show(scene);
  const selected = scene.boxOf.get(node?.id ?? matches[0]?.node.id);
  selected?.element.scrollIntoView({ block: "nearest", inline: "nearest" });
  if (isNew || selected) makeTabStop(drawing, (selected ?? scene.boxes[0])?.element);
}

function showPanel(node, link) {
  const hadFocus = panel.contains(document.activeElement);
  let parts = summaryPanel(graph, state, links);
  if (state.find) parts = matchesPanel(matches, links);
  else if (node) parts = nodePanel(node, graph, page.words, links);
  else if (link) parts = linkPanel(link, graph, links);
  panel.replaceChildren(...parts.filter(Boolean));
  panel.scrollTop = 0;
  if (hadFocus) panel.focus();
}

const legendAt = (element, width) => drawLegend(element, page, scene, graph.nodes.has(state.node), width);

function image() {
  const centre = graph.nodes.get(state.focus);
  const title = [page.title, state.view, centre && `around ${centre.name}`].filter(Boolean).join(", ");
  return imageOf(scene, title, graph.view.caveats ?? [], legendAt);
}

function stepBack() {
  if (state.find) go({ find: "" });
  else go(state.node || state.from ? NO_SELECTION : WHOLE);
}

function acceptMatch() {
  if (!matches.length) return;
  go(selecting(matches[0].node.id));
  scene.boxOf.get(state.node).element.focus();
}

const [zoomIn, zoomOut, fit] = [() => viewport.zoom(1.25), () => viewport.zoom(0.8), () => viewport.fit()];
const buttons = {
  "zoom-in": zoomIn,
  "zoom-out": zoomOut,
  fit,
  whole: () => go(WHOLE),
  "save-png": () => savePng(image()),
  "save-svg": () => saveSvg(image()),
};
for (const [id, action] of Object.entries(buttons)) byId(id).onclick = action;
// One search is one entry of the history, however many keys it took.
const onFind = (text) => go({ ...NO_SELECTION, find: text }, { replaces: Boolean(state.find) });
setUpControls(page, { go, onFind, onAccept: acceptMatch });
listenToKeys(drawing, {
  "/": () => byId("find").select(),
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  0: fit,
  Escape: stepBack,
});
byId("canvas").onclick = ({ target }) => target.closest("g") || go(NO_SELECTION);
addEventListener("hashchange", render);
addEventListener("resize", () => {
  legendAt(byId("legend"), byId("canvas").offsetWidth - 32);
  if (viewport.isAutomatic) viewport.show(scene);
});
render();
