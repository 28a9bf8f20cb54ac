// One call of dagre: some items in layers, and a lane for each pair of them that passes between the others.

import { AXES, bounded } from "blocks";
import { layout as dagre } from "dagre";

const SPACING = {
  lr: { ranksep: 56, nodesep: 12, edgesep: 6 },
  tb: { ranksep: 44, nodesep: 12, edgesep: 6 },
};

// They stand for all that is before and after an open group.
export const [ENTRY, EXIT] = [{}, {}];

/** A pair is { tail, head }, and gets its `lane` of points. An item gets the `slack` between it and its layer's edge. */
export function layered(items, pairs, direction) {
  const { along, length } = AXES[direction];
  const nodes = new Map(
    items.map((item, number) => [
      item,
      { v: `v${number}`, width: item.width ?? 1, height: item.height ?? 1 },
    ]),
  );
  const edges = [...pairs, ...toTheEnds(items, pairs)].map(({ tail, head }) => ({
    v: nodes.get(tail).v,
    w: nodes.get(head).v,
  }));
  dagre([...nodes.values()], edges, { rankdir: direction, ...SPACING[direction] }, {});
  const placed = items.filter((item) => item.key);
  const halfAt = (middle) =>
    Math.max(
      0,
      ...placed
        .filter((item) => Math.abs(nodes.get(item)[along] - middle) < 0.5)
        .map((item) => item[length] / 2),
    );
  for (const item of placed) {
    const centre = nodes.get(item);
    Object.assign(item, {
      x: centre.x - item.width / 2,
      y: centre.y - item.height / 2,
      slack: halfAt(centre[along]) - item[length] / 2,
    });
  }
  pairs.forEach((pair, number) => {
    const crossings = edges[number].points.slice(1, -1).filter((point) => halfAt(point[along]));
    pair.lane = crossings.flatMap((point) =>
      [-1, 1].map((side) => ({ ...point, [along]: point[along] + side * halfAt(point[along]) })),
    );
  });
  return bounded([...placed, ...pairs.flatMap((pair) => pair.lane)]);
}

/** Undrawn pairs that keep ENTRY before every item and EXIT after, so that their lanes reach the group's sides. */
function toTheEnds(items, pairs) {
  const placed = items.filter((item) => item.key);
  const [tails, heads] = [new Set(pairs.map((pair) => pair.tail)), new Set(pairs.map((pair) => pair.head))];
  return [
    ...placed
      .filter((head) => items.includes(ENTRY) && !heads.has(head))
      .map((head) => ({ tail: ENTRY, head })),
    ...placed
      .filter((tail) => items.includes(EXIT) && !tails.has(tail))
      .map((tail) => ({ tail, head: EXIT })),
  ];
}
