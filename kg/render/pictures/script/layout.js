// Positions. Each open group is laid out by itself, and is then one large box among its neighbours.
//
// An item gets `x` and `y` for its top left corner, `width`, `height` and `label`. A link gets `points`.

import { AXES, bounded, GAP, packed, shift } from "blocks";
import { withInside } from "groups";
import { labelOf } from "labels";
import { ENTRY, EXIT, layered } from "layers";
import { route } from "routes";

const MARGIN = 12;

export function layOut(scene, direction) {
  for (const item of withInside(scene.roots)) {
    item.label = labelOf(item);
    Object.assign(item, { x: 0, y: 0, width: item.label.width, height: item.label.height, slack: 0 });
  }
  const courses = scene.links.map((link) => ({ link, tail: link.from, head: link.to, pairs: [] }));
  const block = place(scene.roots, courses, direction);
  shift(block, { x: MARGIN, y: MARGIN });
  route(courses, direction);
  return { ...scene, direction, width: block.width + 2 * MARGIN, height: block.height + 2 * MARGIN };
}

/** The courses are those with an end among these items. Each gets the pair that it follows here, if it needs one. */
function place(items, courses, direction) {
  const holders = new Map(items.flatMap((item) => withInside([item]).map((inner) => [inner, item])));
  const endsOf = ({ tail, head }) => ({ tail: holders.get(tail) ?? ENTRY, head: holders.get(head) ?? EXIT });
  const crossing = courses.filter(({ tail, head }) => holders.get(tail) !== holders.get(head));
  breakCycles(
    items,
    crossing.filter(({ tail, head }) => holders.has(tail) && holders.has(head)),
    endsOf,
  );
  const insides = items
    .filter((item) => item.isOpen)
    .map((group) => {
      const touching = courses.filter(
        ({ tail, head }) => holders.get(tail) === group || holders.get(head) === group,
      );
      return [group, enclose(group, place(group.children, touching, direction))];
    });
  const pairs = [];
  for (const course of crossing) {
    const ends = endsOf(course);
    const known = pairs.find(({ tail, head }) => tail === ends.tail && head === ends.head);
    if (!known) pairs.push(ends);
    course.pairs.push(known ?? ends);
  }
  const block = arrange(items, pairs, direction);
  for (const [group, inside] of insides) {
    shift(inside, group);
    block.parts.push(...inside.parts);
  }
  return block;
}

function enclose(group, inside) {
  group.width = Math.max(inside.width + 2 * MARGIN, group.label.width);
  group.height = inside.height + group.label.height + 4 + MARGIN;
  shift(inside, { x: (group.width - inside.width) / 2, y: group.label.height + 4 });
  return inside;
}

/** Turns round the courses that go against an order of the items. A group must know by which side each one leaves. */
function breakCycles(items, courses, endsOf) {
  const [first, last] = [[], []];
  for (let left = items, links = courses.map(endsOf); left.length;) {
    const [outward, inward] = ["tail", "head"].map((end) => Map.groupBy(links, (link) => link[end]));
    const surplus = (item) =>
      inward.has(item) ? (outward.get(item)?.length ?? 0) - inward.get(item).length : Infinity;
    const sink = left.find((item) => !outward.has(item));
    const next = sink ?? left.reduce((a, b) => (surplus(b) > surplus(a) ? b : a));
    (sink ? last : first).push(next);
    left = left.filter((item) => item !== next);
    links = links.filter(({ tail, head }) => tail !== next && head !== next);
  }
  const order = [...first, ...last.reverse()];
  for (const course of courses) {
    const { tail, head } = endsOf(course);
    if (order.indexOf(tail) > order.indexOf(head)) [course.tail, course.head] = [course.head, course.tail];
  }
}

/** What has links to the outside spans the group, so that nothing is in their way. The rest is packed beside it. */
function arrange(items, pairs, direction) {
  const { across, breadth } = AXES[direction];
  const partOf = new Map(items.map((item) => [item, [item]]));
  const outward = [ENTRY, EXIT].filter((end) => pairs.some(({ tail, head }) => tail === end || head === end));
  for (const end of outward) partOf.set(end, outward);
  for (const { tail, head } of pairs) {
    const joined = [...new Set([...partOf.get(tail), ...partOf.get(head)])];
    for (const item of joined) partOf.set(item, joined);
  }
  const blockOf = (part) =>
    part.length > 1
      ? layered(
          part,
          pairs.filter(({ tail }) => part.includes(tail)),
          direction,
        )
      : bounded(part);
  const spanning = partOf.get(outward[0]);
  const rest = packed([...new Set(partOf.values())].filter((part) => part !== spanning).map(blockOf));
  if (!spanning) return rest;
  const block = blockOf(spanning);
  shift(rest, { [across]: block[breadth] + GAP });
  return bounded([...block.parts, ...rest.parts]);
}
