// A colour and an outline for each kind of node, and the line of an arrow.

import { svg } from "dom";

const rounded = (radius) => (w, h) => {
  const r = Math.min(radius, h / 2);
  const corner = (x, y) => `a${r},${r} 0 0 1 ${x * r},${y * r}`;
  return `M${r},0H${w - r}${corner(1, 1)}V${h - r}${corner(-1, 1)}H${r}${corner(-1, -1)}V${r}${corner(1, -1)}z`;
};
const barrel = (w, h) => `M0,4a${w / 2},4 0 0 1 ${w},0V${h - 4}a${w / 2},4 0 0 1 ${-w},0z`;
const tag = (w, h) => `M0,0H${w - 9}L${w},${h / 2}L${w - 9},${h}H0z`;
const hexagon = (w, h) => `M9,0H${w - 9}L${w},${h / 2}L${w - 9},${h}H9L0,${h / 2}z`;
const slanted = (w, h) => `M8,0H${w}L${w - 8},${h}H0z`;
const stack = (w, h) => `M3,3V0H${w}V${h - 3}H${w - 3}V3zM0,3H${w - 3}V${h}H0z`;

const LOOKS = [
  { kinds: ["database", "table", "column", "bucket", "secret"], outline: barrel, fill: "#c6e7cc" },
  { kinds: ["cache"], outline: barrel, fill: "#bfe9e6" },
  { kinds: ["broker", "queue", "topic", "stream"], outline: tag, fill: "#fbe7bd" },
  { kinds: ["external", "email", "package"], outline: rounded(16), fill: "#e6e8eb" },
  { kinds: ["gateway", "route", "rpc"], outline: hexagon, fill: "#ded3f7" },
  {
    kinds: ["flag", "setting", "envvar", "variable", "value", "resource"],
    outline: slanted,
    fill: "#f9d7de",
  },
  { kinds: ["job", "file", "class", "module"], outline: rounded(0), fill: "#e7efc8" },
  { kinds: ["group"], outline: stack, fill: "#e3edf9" },
  { kinds: ["aside"], outline: stack, fill: "#ffffff" },
];
const PLAIN = { outline: rounded(6), fill: "#cde2fb" };

export const lookOf = (kind) => LOOKS.find((look) => look.kinds.includes(kind)) ?? PLAIN;

export function shape(kind, width, height) {
  const { outline, fill } = lookOf(kind);
  return svg("path", { class: "shape", d: outline(width, height), fill });
}

const TIP = 7;

/** Through the points, level with the direction at each, with a tip at the last. The wide twin is what a click hits. */
export function line(points, direction = "lr") {
  const along = direction === "lr" ? "x" : "y";
  const end = points.at(-1);
  const sign = Math.sign(end[along] - points[0][along]);
  const base = end[along] - sign * TIP;
  const course = points.map((point) =>
    (point[along] - base) * sign > 0 ? { ...point, [along]: base } : point,
  );
  const at = ({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`;
  const curves = course.slice(1).map((to, before) => {
    const halfway = { [along]: (course[before][along] + to[along]) / 2 };
    return `C${at({ ...course[before], ...halfway })} ${at({ ...to, ...halfway })} ${at(to)}`;
  });
  const d = `M${at(course[0])}${curves.join("")}`;
  const angle = (along === "x" ? 0 : 90) + (sign > 0 ? 0 : 180);
  return [
    svg("path", { class: "line", d }),
    svg("path", {
      class: "tip",
      d: `M0,0l${-TIP - 1},-4v8z`,
      transform: `translate(${at(end)}) rotate(${angle})`,
    }),
    svg("path", { class: "reach", d }),
  ];
}
