// Finding nodes by name, by team, or by the label of a row that is searched, such as a variable.

const wordsOf = (text) =>
  text
    .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")
    .toLowerCase()
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean);

/** 0 for the whole text, 1 for whole words of it, 2 for the start of a word. The middle of a word is no match. */
function closeness(text, query) {
  const words = wordsOf(text);
  if (words.join("") === query) return 0;
  const ends = words.map((_, first) => words.slice(first)).filter((rest) => rest.join("").startsWith(query));
  if (!ends.length) return Infinity;
  return ends.some((rest) => rest.some((_, last) => rest.slice(0, last + 1).join("") === query)) ? 1 : 2;
}

/** Pairs of a node and the terms by which it matched. Names come first, and then the closest. */
export function find(graph, text) {
  const query = wordsOf(text).join("");
  if (!query) return [];
  const known = new Map();
  const rank = (term) => known.get(term) ?? known.set(term, closeness(term, query)).get(term);
  const matches = graph.view.nodes.map((node) => {
    if (rank(node.name) < Infinity) return { node, terms: [], rank: rank(node.name) };
    const terms = termsOf(graph, node).filter((term) => rank(term) < Infinity);
    return { node, terms, rank: 3 + Math.min(...terms.map(rank)) };
  });
  return matches.filter((match) => match.rank < Infinity).sort((a, b) => a.rank - b.rank);
}

function termsOf(graph, node) {
  const labels = (node.sections ?? [])
    .filter((section) => section.searched)
    .flatMap((section) => section.rows.map((row) => row.label));
  const ofArrows = (graph.leaving.forward.get(node.id) ?? []).flatMap((arrow) => arrow.terms ?? []);
  return [...new Set([node.home ?? "", ...(node.teams ?? []), ...labels, ...ofArrows])];
}
