// The points of each link. It leaves and enters by the sides that face each other and bends only between two layers,
// so it never passes behind a box.

import { AXES } from "blocks";
import { ENTRY, EXIT } from "layers";

const PORT_GAP = 9;

/** A course has its link, its `tail` and `head` in the drawing's direction, and a pair for each level that it crosses. */
export function route(courses, direction) {
  const { along, length, across, breadth } = AXES[direction];
  const centreOf = (box) => box[across] + box[breadth] / 2;
  const plans = courses.map((course) => {
    // The pairs come innermost first.
    const leaving = course.pairs.filter((pair) => pair.head === EXIT);
    const entering = course.pairs.filter((pair) => pair.tail === ENTRY);
    const between = course.pairs.at(-1);
    const lanes = [...leaving, between, ...entering.toReversed()].flatMap((pair) =>
      pair.lane.map((point) => point[across]),
    );
    const tail = {
      box: course.tail,
      side: 1,
      levels: leaving,
      outermost: between.tail,
      towards: lanes[0] ?? centreOf(course.head),
    };
    const head = {
      box: course.head,
      side: -1,
      levels: entering,
      outermost: between.head,
      towards: lanes.at(-1) ?? centreOf(course.tail),
    };
    return { link: course.link, tail, head, between };
  });
  for (const ends of Map.groupBy(
    plans.flatMap(({ tail, head }) => [tail, head]),
    (end) => end.side + end.box.key,
  ).values()) {
    const gap = Math.min(PORT_GAP, (ends[0].box[breadth] - 10) / ends.length);
    ends.sort((a, b) => a.towards - b.towards);
    ends.forEach((end, number) => (end.port = centreOf(end.box) + (number - (ends.length - 1) / 2) * gap));
  }

  /** From a box out through each group around it. */
  function outwards({ side, levels, outermost, port }) {
    const points = [];
    const leave = (item) => {
      const [edge, at] = [item[along] + (side > 0 ? item[length] : 0), points.at(-1)?.[across] ?? port];
      points.push({ [along]: edge, [across]: at }, { [along]: edge + side * item.slack, [across]: at });
    };
    for (const { tail, head, lane } of levels) {
      leave(side > 0 ? tail : head);
      points.push(...(side > 0 ? lane : lane.toReversed()));
    }
    leave(outermost);
    return points;
  }

  for (const { link, tail, head, between } of plans) {
    const points = [...outwards(tail), ...between.lane, ...outwards(head).reverse()];
    link.points = tail.box === link.from ? points : points.reverse();
  }
}
