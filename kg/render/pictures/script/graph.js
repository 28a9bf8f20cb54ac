// One view's nodes and arrows, indexed for walking. "forward" follows arrows, and "backward" goes against them.

export const WAYS = ["forward", "backward"];

export class Graph {
  constructor(view) {
    this.view = view;
    this.nodes = new Map(view.nodes.map((node) => [node.id, node]));
    this.arrows = view.arrows;
    this.leaving = {
      forward: Map.groupBy(view.arrows, (arrow) => arrow.source),
      backward: Map.groupBy(view.arrows, (arrow) => arrow.target),
    };
  }

  /** The steps to all that a node leads to, nearest first, each by a shortest way. */
  reach(id, way, deepest = Infinity) {
    const steps = new Map([[id, { id, depth: 0 }]]);
    for (const { id: before, depth } of steps.values()) {
      if (depth >= deepest) break;
      for (const arrow of this.leaving[way].get(before) ?? []) {
        const next = way === "forward" ? arrow.target : arrow.source;
        if (!steps.has(next)) steps.set(next, { id: next, depth: depth + 1, before, arrow });
      }
    }
    return [...steps.values()].slice(1);
  }

  /** Every arrow that leads on from a node, at any depth. */
  arrowsFrom(id, way) {
    return [id, ...this.reach(id, way).map((step) => step.id)].flatMap(
      (from) => this.leaving[way].get(from) ?? [],
    );
  }

  /** A node with what is within some steps of it, and the arrows that lead there. `deepest` has a bound for each way. */
  around(id, deepest) {
    const arrows = WAYS.flatMap((way) => {
      const steps = [{ id, depth: 0 }, ...this.reach(id, way, deepest[way])];
      return steps
        .filter((step) => step.depth < deepest[way])
        .flatMap((step) => this.leaving[way].get(step.id) ?? []);
    });
    const ids = new Set([id, ...arrows.flatMap((arrow) => [arrow.source, arrow.target])]);
    return { nodes: this.view.nodes.filter((node) => ids.has(node.id)), arrows: [...new Set(arrows)] };
  }
}
