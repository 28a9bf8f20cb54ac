// The side panel: the view's summary, what was found, or all about the selected node or arrow.
//
// `links` has `node(id)`, which gives the URL that selects a node, and `focus(id)`, for the one that draws around it.

import { html } from "dom";
import { WAYS } from "graph";

const FIRST_ROWS = 60;
const MOST_UNFOLDED = 20;
const FEW = 3; // So many arrows have their evidence unfolded.
const KEYS =
  "Keys: / finds. Tab enters the drawing, arrows move in it, Enter selects or opens, and Esc goes back. + and - zoom, and 0 fits.";

const quiet = (tag, ...children) => html(tag, { class: "quiet" }, ...children);
const nodeLink = (node, links) => html("a", { href: links.node(node.id) }, node.name);

export function summaryPanel(graph, state, links) {
  const { summary = [], caveats = [], sections = [], name } = graph.view;
  return [
    state.node && html("p", { class: "caveat" }, `${state.node} was not found in ${name}.`),
    ...summary.map((sentence) => html("p", {}, sentence)),
    ...caveats.map((sentence) => html("p", { class: "caveat" }, sentence)),
    ...sections.map((part) => section(part, graph, links)),
    html("section", {}, quiet("p", KEYS)),
  ];
}

export function matchesPanel(matches, links) {
  const entry = ({ node, terms }) =>
    html(
      "li",
      {},
      nodeLink(node, links),
      quiet("span", ` ${node.kind}`),
      html("span", { class: "place" }, terms.join(", ") || node.home),
    );
  return [
    html("h2", {}, matches.length ? `Found (${matches.length})` : "Nothing was found"),
    list(matches, entry),
  ];
}

export function nodePanel(node, graph, words, links) {
  const [first, ...rest] = (node.sections ?? []).map((part) => section(part, graph, links));
  return [
    html("h2", {}, node.name),
    quiet("p", [node.kind, node.home && `in ${node.home}`, graph.view.name].filter(Boolean).join(" · ")),
    node.teams && html("p", {}, `Owned by ${node.teams.join(", ")}`),
    html("p", {}, html("a", { href: links.focus(node.id) }, "Draw only what is around it")),
    first,
    ...WAYS.map((way) => reachSection(words[way], graph.reach(node.id, way), graph, links)),
    ...rest,
  ];
}

export function linkPanel(link, graph, links) {
  const entry = (arrow) => {
    const [source, target] = [arrow.source, arrow.target].map((id) => nodeLink(graph.nodes.get(id), links));
    return withEvidence([source, " → ", target], arrow, link.arrows.length <= FEW, graph, links);
  };
  return [
    html("h2", {}, `${link.from.name} → ${link.to.name}`),
    quiet("p", graph.view.name),
    list(link.arrows, entry),
  ];
}

function reachSection(title, steps, graph, links) {
  const isChain = steps.every((step, number) => step.depth === number + 1);
  const direct = steps.filter((step) => step.depth === 1).length;
  const entry = ({ id, depth, before, arrow }) => {
    const node = graph.nodes.get(id);
    const remarks = [
      depth > 1 && !isChain && `through ${graph.nodes.get(before).name}`,
      node.home && `in ${node.home}`,
      ...(node.teams ?? []),
    ];
    const heading = [nodeLink(node, links), quiet("span", " " + remarks.filter(Boolean).join(" · "))];
    return withEvidence(
      heading,
      arrow,
      steps.length <= FEW || (isChain && arrow.rows?.length === 1),
      graph,
      links,
    );
  };
  const total =
    steps.length + (direct === steps.length ? "" : isChain ? ", in a chain" : `, ${direct} directly`);
  return steps.length > 0 && folding(`${title} (${total})`, true, list(steps, entry));
}

function withEvidence(heading, arrow, isOpen, graph, links) {
  const remark = arrow.remark && html("span", { class: "caveat" }, ` ${arrow.remark}`);
  const evidence = list(arrow.rows ?? [], (part) => row(part, [], graph, links));
  return html("li", {}, html("details", { open: isOpen }, html("summary", {}, heading, remark), evidence));
}

function section({ title, rows, columns = [], folded }, graph, links) {
  const isOpen = !folded || rows.length <= MOST_UNFOLDED;
  return folding(
    title,
    isOpen,
    list(rows, (part) => row(part, columns, graph, links)),
  );
}

const folding = (title, open, body) =>
  html("section", {}, html("details", { open }, html("summary", {}, title), body));

function row({ label, values = [], places = [], url, node }, columns, graph, links) {
  const name = graph.nodes.has(node) ? html("a", { href: links.node(node) }, label) : label;
  const value = (text) => html("span", { class: "value" }, text);
  const place = (text) => {
    const href = /^https?:\/\/\S+$/.exec(url ?? text)?.[0];
    return (
      text &&
      (href
        ? html("a", { class: "place", href, rel: "noreferrer" }, text)
        : html("span", { class: "place" }, text))
    );
  };
  if (!columns.length || values.length !== columns.length)
    return html("li", {}, name, " ", value(values.join("\n")), places.map(place));
  const cells = columns.flatMap((column, number) => [
    html("dt", {}, column),
    html("dd", {}, value(values[number]), place(places[number])),
  ]);
  return html("li", {}, name, html("dl", {}, cells));
}

/** A long list is made in full only when asked for. */
function list(parts, entry) {
  const element = html("ul", {}, parts.slice(0, FIRST_ROWS).map(entry));
  const showAll = () => {
    element.lastChild.replaceWith(...parts.slice(FIRST_ROWS).map(entry));
    element.children[FIRST_ROWS].querySelector("summary, a")?.focus();
  };
  if (parts.length > FIRST_ROWS)
    element.append(html("li", {}, html("button", { click: showAll }, `Show all ${parts.length}`)));
  return element;
}
