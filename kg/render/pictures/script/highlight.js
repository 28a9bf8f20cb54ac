// What stands out in a drawing: a selected node with all that it leads to, a selected arrow, or what was found.

import { WAYS } from "graph";

export function highlight(scene, graph, { node, link, matches }) {
  const arrows = Object.fromEntries(
    WAYS.map((way) => [way, new Set(node ? graph.arrowsFrom(node.id, way) : [])]),
  );
  const matched = new Set(matches.map((match) => scene.boxOf.get(match.node.id)));
  const lit = new Set([scene.boxOf.get(node?.id), ...matched]);
  const isFiltered = Boolean(node || link || matches.length);
  for (const drawn of scene.links) {
    const way = WAYS.find((way) => drawn.arrows.some((arrow) => arrows[way].has(arrow)));
    const isLit =
      Boolean(way) || drawn === link || (!node && (matched.has(drawn.from) || matched.has(drawn.to)));
    if (isLit) lit.add(drawn.from).add(drawn.to);
    setClasses(drawn, {
      forward: way === "forward",
      backward: way === "backward",
      selected: drawn === link,
      faded: isFiltered && !isLit,
    });
  }
  // What is set aside has no arrows to light it.
  for (const arrow of arrows.forward) lit.add(scene.boxOf.get(arrow.target));
  for (const box of scene.boxes) {
    setClasses(box, {
      selected: box === scene.boxOf.get(node?.id),
      match: matched.has(box),
      faded: isFiltered && !lit.has(box),
    });
  }
}

function setClasses({ element }, classes) {
  for (const [name, isOn] of Object.entries(classes)) element.classList.toggle(name, isOn);
}
