// The text in a box, wrapped and never cut, and the size that it needs. The fonts are those of drawing.css.

export const FONTS = { name: "14px Arial", group: "bold 14px Arial", caption: "12.5px Arial" };
export const LINE = 16;
const WIDEST = 165;
const ruler = document.createElement("canvas").getContext("2d");

export function widthOf(text, font) {
  ruler.font = `${font}, Helvetica, sans-serif`;
  return ruler.measureText(text).width;
}

export function labelOf(item) {
  const font = item.node ? FONTS.name : FONTS.group;
  if (item.isOpen) {
    const text = `− ${item.name}`;
    const lines = wrap(text, font, 3 * WIDEST).map((line) => ({ text: line, style: "name" }));
    return { lines, width: widest(lines, font) + 20, height: lines.length * LINE + 8 };
  }
  const names = wrap(item.name, font, WIDEST).map((text) => ({ text, style: "name" }));
  const captions = wrap(captionOf(item), FONTS.caption, WIDEST).map((text) => ({ text, style: "caption" }));
  const lines = [...names, ...captions];
  const width = Math.max(widest(names, font), widest(captions, FONTS.caption), 40) + 24;
  return { lines, width, height: Math.max(lines.length * LINE + 10, 30) };
}

function captionOf({ node, members }) {
  if (node) return node.caption ?? "";
  const marked = members.filter((member) => member.mark).length;
  const content = members.length === 1 ? members[0].name : `group of ${members.length}`;
  return content + (marked && marked < members.length ? `, ${marked} marked` : "");
}

const widest = (lines, font) => Math.max(0, ...lines.map(({ text }) => widthOf(text, font)));

/** A line ends after a separator. A word that is too long is split before a capital, or else anywhere. */
export function wrap(text, font, width) {
  const splitIfLong = (where) => (piece) => (widthOf(piece, font) > width ? piece.split(where) : [piece]);
  const pieces = text
    .replace(/\s+/g, " ")
    .split(/(?<=[ \-_./:,])/)
    .flatMap(splitIfLong(/(?<=\p{Ll})(?=\p{Lu})/u))
    .flatMap(splitIfLong(/(?:)/u));
  const lines = [""];
  for (const piece of pieces) {
    if (lines.at(-1) && widthOf((lines.at(-1) + piece).trim(), font) > width) lines.push(piece);
    else lines[lines.length - 1] += piece;
  }
  return lines.map((line) => line.trim()).filter(Boolean);
}
