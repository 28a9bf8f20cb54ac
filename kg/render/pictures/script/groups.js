// The tree of groups, and what is left of a drawing when some of them are closed.
//
// An item is { key, name, members }, with `node` if it is a node and `children` if it is a group.

const MARKS = ["error", "warning", "changed"];

const groupKey = (path) => JSON.stringify(path[0] ? path : path.slice(1));

export const worstMark = (parts) => MARKS.find((mark) => parts.some((part) => part.mark === mark));

/** The outermost items, when each node's first `dropped` folds are no groups. What is aside keeps all of them. */
export function nest(nodes, dropped, aside = []) {
  const pathOf = ({ home = "", folds = [] }) => {
    const groups = folds.map((name, level) => ({
      name,
      key: groupKey([home, ...folds.slice(0, level + 1)]),
    }));
    if (!home && aside.includes(folds[0])) return [{ ...groups[0], isAside: true }, ...groups.slice(1)];
    return [...(home ? [{ name: home, key: groupKey([home]), isHome: true }] : []), ...groups.slice(dropped)];
  };
  const paths = new Map(nodes.map((node) => [node, pathOf(node)]));
  const itemsAt = (members, level) =>
    [...Map.groupBy(members, (node) => paths.get(node)[level]?.key)].flatMap(([key, inside]) => {
      if (!key)
        return inside.map((node) => ({ key: "n:" + node.id, name: node.name, node, members: [node] }));
      const [group, children] = [paths.get(inside[0])[level], itemsAt(inside, level + 1)];
      if (children.length === 1 && !group.isHome && !group.isAside) return children;
      return [
        { ...group, members: inside, children: (children.length === 1 && children[0].children) || children },
      ];
    });
  return itemsAt(nodes, 0).sort(
    (a, b) =>
      Boolean(a.isAside) - Boolean(b.isAside) || a.name.localeCompare(b.name, "en", { numeric: true }),
  );
}

export const kindOf = (item) => item.node?.kind ?? (item.isAside ? "aside" : "group");

export const allGroups = (items) =>
  items.flatMap((item) => (item.children ? [item, ...allGroups(item.children)] : []));

export const withInside = (items) =>
  items.flatMap((item) => [item, ...(item.isOpen ? withInside(item.children) : [])]);

/** The items with `isOpen` set, the box that stands for each node, and one link for all the arrows between two boxes. */
export function collapse(items, arrows, open) {
  const boxOf = new Map();
  const asideIds = new Set(
    items.filter((item) => item.isAside).flatMap((item) => item.members.map((node) => node.id)),
  );
  const visit = (item) => {
    if (open.has(item.key)) return { ...item, isOpen: true, children: item.children.map(visit) };
    const box = { ...item };
    for (const node of item.members) boxOf.set(node.id, box);
    return box;
  };
  const roots = items.map(visit);
  const drawn = arrows.filter(
    ({ source, target }) =>
      boxOf.get(source) !== boxOf.get(target) && !asideIds.has(source) && !asideIds.has(target),
  );
  const bundles = Map.groupBy(drawn, ({ source, target }) =>
    JSON.stringify([boxOf.get(source).key, boxOf.get(target).key]),
  );
  const links = [...bundles.values()].map((bundle) => ({
    from: boxOf.get(bundle[0].source),
    to: boxOf.get(bundle[0].target),
    arrows: bundle,
  }));
  return { roots, boxOf, links, asideIds, boxes: [...new Set(boxOf.values())] };
}
