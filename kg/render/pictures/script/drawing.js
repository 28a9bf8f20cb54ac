// A scene as SVG. Each item and link keeps its `element`, and an open group its `outline` too.

import { svg } from "dom";
import { kindOf, withInside, worstMark } from "groups";
import { LINE } from "labels";
import { line, shape } from "shapes";

const markClasses = (parts) => (worstMark(parts) ? `marked ${worstMark(parts)}` : "");

export function draw(root, scene, { onItem, onLink }) {
  const frames = withInside(scene.roots).filter((item) => item.isOpen);
  root.setAttribute("viewBox", `0 0 ${scene.width} ${scene.height}`);
  root.replaceChildren(
    ...frames.map(outline),
    ...scene.links.map((link) => arrow(link, scene.direction, onLink)),
    ...frames.map((frame) => svg("g", { class: "frame" }, button(frame, "head", onItem))),
    ...scene.boxes.map((box) =>
      button(box, `box ${box.node ? "node" : "group"} ${markClasses(box.members)}`, onItem),
    ),
  );
}

function outline(frame) {
  const { x, y, width, height } = frame;
  frame.outline = svg("rect", { class: "outline", x, y, width, height, rx: 8 });
  return frame.outline;
}

function button(item, classes, onItem) {
  const { lines, width, height } = item.label;
  const top = (height - lines.length * LINE) / 2 + (item.node || item.isOpen ? 12.5 : 14);
  const text = lines.map(({ text, style }, row) =>
    svg("text", { class: style, x: width / 2, y: top + row * LINE, "text-anchor": "middle" }, text),
  );
  const attributes = {
    class: classes,
    transform: `translate(${item.x},${item.y})`,
    role: "button",
    tabindex: -1,
    "aria-label": item.name,
    "aria-expanded": item.children ? String(Boolean(item.isOpen)) : false,
    click: () => onItem(item),
  };
  const halo = svg("rect", { class: "halo", x: -4, y: -4, width: width + 8, height: height + 8, rx: 9 });
  const tooltip = svg("title", {}, item.node ? item.node.kind : namesOf(item.members));
  item.element = svg("g", attributes, tooltip, halo, shape(kindOf(item), width, height), text);
  return item.element;
}

function namesOf(nodes, most = 20) {
  return [...nodes.slice(0, most).map((node) => node.name), ...(nodes.length > most ? ["…"] : [])].join("\n");
}

/** A bundle is dashed only if none of its arrows is sure. */
function arrow(link, direction, onLink) {
  const classes = `arrow ${link.arrows.every((arrow) => arrow.dashed) ? "dashed" : ""} ${markClasses(link.arrows)}`;
  const tooltip = svg("title", {}, `${link.from.name} → ${link.to.name}`);
  link.element = svg(
    "g",
    { class: classes, click: () => onLink(link) },
    tooltip,
    line(link.points, direction),
  );
  return link.element;
}
