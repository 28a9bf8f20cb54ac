// What the reader has chosen. It lives only in the URL's fragment, so a link, a reload and Back all restore it.

const TEXTS = ["view", "node", "from", "to", "find", "focus", "way", "steps"];
const LISTS = ["open", "closed"];

export const NO_SELECTION = { node: "", from: "", to: "" };
export const WHOLE = { focus: "", way: "", steps: "", open: [], closed: [] };

export function readState(start) {
  const parameters = new URLSearchParams(location.hash.length > 1 ? location.hash.slice(1) : start);
  return Object.fromEntries([
    ...TEXTS.map((name) => [name, parameters.get(name) ?? ""]),
    ...LISTS.map((name) => [name, parameters.getAll(name)]),
  ]);
}

export function linkTo(state) {
  const pairs = [...TEXTS, ...LISTS].flatMap((name) => [state[name]].flat().map((value) => [name, value]));
  return "#" + new URLSearchParams(pairs.filter(([, value]) => value));
}
