// A block is { width, height, parts }: a rectangle, with the items and points that move with it.

// The canvas in a window of 1440 by 900. It is fixed, so that a link gives everyone the same drawing.
const ROOM = { width: 1056, height: 780 };
export const READABLE = 0.8; // The scale at which names are 11 pixels high.
export const GAP = 12;
const COLUMN = 8;

/** For left to right and for top to bottom: the axis that arrows follow, and the other. */
export const AXES = {
  lr: { along: "x", length: "width", across: "y", breadth: "height" },
  tb: { along: "y", length: "height", across: "x", breadth: "width" },
};

export const scaleOf = ({ width, height }, room = ROOM) => Math.min(room.width / width, room.height / height);

export function shift(block, { x = 0, y = 0 }) {
  for (const part of block.parts) Object.assign(part, { x: part.x + x, y: part.y + y });
}

/** The smallest block around some parts, which are moved to its corner. */
export function bounded(parts) {
  const least = (axis) => Math.min(...parts.map((part) => part[axis]));
  const most = (axis, extent) => Math.max(...parts.map((part) => part[axis] + (part[extent] ?? 0)));
  shift({ parts }, { x: -least("x"), y: -least("y") });
  return { width: most("x", "width"), height: most("y", "height"), parts };
}

/** Within the width that suits the room best. Single boxes go last, and fill what the others leave. */
export function packed(blocks) {
  const ordered = blocks.toSorted((a, b) => Number(b.parts.length > 1) - Number(a.parts.length > 1));
  const area = blocks.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0);
  const widest = Math.max(0, ...blocks.map((block) => block.width));
  const ideal = Math.sqrt((area * ROOM.width) / ROOM.height);
  const tries = [0.7, 0.85, 1, 1.1, 1.2, 1.4].map((share) =>
    stacked(ordered, Math.max(widest, ideal * share)),
  );
  const best = tries.reduce((a, b) => (scaleOf(b) > scaleOf(a) ? b : a));
  ordered.forEach((block, number) => shift(block, best.corners[number]));
  return { width: best.width, height: best.height, parts: blocks.flatMap((block) => block.parts) };
}

/** Each block goes as high as it can, and then as far left. The skyline has the depth filled in each narrow column. */
function stacked(blocks, limit) {
  const columns = (width) => Math.ceil((width + GAP) / COLUMN);
  const skyline = new Array(columns(limit)).fill(0);
  const result = { width: 0, height: 0, corners: [] };
  for (const { width, height } of blocks) {
    const span = columns(width);
    const depths = skyline.slice(span - 1).map((_, first) => Math.max(...skyline.slice(first, first + span)));
    const y = Math.min(...depths);
    const first = depths.indexOf(y);
    skyline.fill(y + height + GAP, first, first + span);
    result.corners.push({ x: first * COLUMN, y });
    result.width = Math.max(result.width, first * COLUMN + width);
    result.height = Math.max(result.height, y + height);
  }
  return result;
}
