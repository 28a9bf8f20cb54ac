// What each colour, shape and line in the present drawing means. It is SVG, so that a saved image has it too.

import { svg } from "dom";
import { WAYS } from "graph";
import { kindOf } from "groups";
import { FONTS, widthOf } from "labels";
import { line, lookOf, shape } from "shapes";

const ROW = 22;
const SAMPLE = 30;

const boxSample = (kind, classes = "") => svg("g", { class: classes }, shape(kind, 24, 14));
const arrowSample = (classes) =>
  svg(
    "g",
    { class: `arrow ${classes}` },
    line([
      { x: 0, y: 7 },
      { x: 24, y: 7 },
    ]),
  );

export function drawLegend(root, page, scene, hasSelection, width) {
  let [x, y] = [2, 4];
  const keys = entries(page, scene, hasSelection).map(([sample, text]) => {
    const length = SAMPLE + widthOf(text, FONTS.caption);
    if (x > 2 && x + length > width) [x, y] = [2, y + ROW];
    const key = svg(
      "g",
      { transform: `translate(${x},${y})` },
      sample,
      svg("text", { class: "key", x: SAMPLE, y: 11.5 }, text),
    );
    x += length + 16;
    return key;
  });
  root.replaceChildren(...keys);
  root.setAttribute("width", width);
  root.setAttribute("height", y + ROW - 4);
  return y + ROW - 4;
}

function entries({ legend, words }, scene, hasSelection) {
  const kinds = [...new Set(scene.boxes.filter((box) => box.node).map((box) => box.node.kind))].sort();
  const drawn = new Set(scene.boxes.map(kindOf));
  const arrows = scene.links.flatMap((link) => link.arrows);
  const marks = new Set([...scene.boxes.flatMap((box) => box.members), ...arrows].map((part) => part.mark));
  return [
    ...[...Map.groupBy(kinds, lookOf).values()].map((alike) => [boxSample(alike[0]), alike.join(", ")]),
    drawn.has("group") && [boxSample("group"), "group, which a click opens"],
    drawn.has("aside") && [boxSample("aside"), "set aside, without arrows"],
    arrows.length && [arrowSample(""), legend.arrow],
    arrows.some((arrow) => arrow.dashed) && [arrowSample("dashed"), legend.dashed],
    ...["changed", "error", "warning"].map(
      (mark) => marks.has(mark) && [boxSample("", `box marked ${mark}`), legend[mark]],
    ),
    ...WAYS.map((way) => hasSelection && [arrowSample(way), `selected: ${words[way].toLowerCase()}`]),
  ].filter(Boolean);
}
