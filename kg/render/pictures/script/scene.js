// What to draw: as much detail as can be read at once, and then the groups that the reader opened or closed.

import { READABLE, scaleOf } from "blocks";
import { allGroups, collapse, nest, worstMark } from "groups";
import { layOut } from "layout";

// Past these a drawing is not tried, since it would be a tangle even if it fitted.
const [MOST_BOXES, MOST_LINKS] = [72, 70];

/** Around a centre, nothing is set aside, and the centre is in no fold. */
export function sceneOf({ nodes, arrows }, centre, aside, state) {
  const start = centre
    ? opening(
        nodes.map((node) => (node === centre ? { ...node, folds: [] } : node)),
        arrows,
        [],
      )
    : opening(nodes, arrows, aside);
  const groups = new Set(allGroups(start.items).map((group) => group.key));
  const open = new Set(
    [...start.open, ...state.open].filter((key) => groups.has(key) && !state.closed.includes(key)),
  );
  if (open.size === start.open.size && [...open].every((key) => start.open.has(key))) return start.scene;
  return turnedToFit(() => collapse(start.items, arrows, open), start.scene.direction);
}

function opening(nodes, arrows, aside) {
  for (const { items, open, isLast } of candidates(nodes, aside)) {
    const collapsed = () => collapse(items, arrows, open);
    const { boxes, links } = collapsed();
    if (!isLast && (boxes.length > MOST_BOXES || links.length > MOST_LINKS)) continue;
    const scene = turnedToFit(collapsed);
    if (isLast || scaleOf(scene) >= READABLE) return { items, open, scene };
  }
}

/** Trees with the keys of their open groups. One more level is folded in each, and then ever more homes are closed. */
function* candidates(nodes, aside) {
  const keysOf = (groups) => new Set(groups.map((group) => group.key));
  const withHomesOpen = (items) => ({ items, open: keysOf(items.filter((item) => item.isHome)) });
  const levels = nodes.reduce((most, node) => Math.max(most, node.folds?.length ?? 0), 0);
  yield withHomesOpen(nest(nodes, levels));
  for (let dropped = levels; dropped >= 0; dropped--) yield withHomesOpen(nest(nodes, dropped, aside));
  const items = nest(nodes, 0, aside);
  const isMarked = (home) => Number(Boolean(worstMark(home.members)));
  const homes = items.filter((item) => item.isHome);
  homes.sort((a, b) => isMarked(b) - isMarked(a) || a.children.length - b.children.length);
  for (let count = homes.length >> 1; count; count >>= 1)
    yield { items, open: keysOf(homes.slice(0, count)) };
  yield { items, open: keysOf(items.length === 1 ? homes : []), isLast: true };
}

/** In the preferred direction, unless that is too small to read and the other is larger. */
function turnedToFit(collapsed, preferred = "lr") {
  const scene = layOut(collapsed(), preferred);
  if (scaleOf(scene) >= READABLE) return scene;
  const turned = layOut(collapsed(), preferred === "lr" ? "tb" : "lr");
  return scaleOf(turned) > scaleOf(scene) ? turned : scene;
}
