// A search tree coloured by return, and the steps on the way to its selected node.
import { curve } from "./chart.js";
import { fill, html, svg } from "./dom.js";
import { clip, decimal, signed } from "./format.js";
import { stepLabel, stepList } from "./steps.js";
import { badge, pairs, remember, section } from "./widgets.js";

const [columnWidth, rowHeight, margin] = [204, 26, 16];

// A node shares its row with its best child, so the top row is the way to the best return.
function layOut(given) {
  const nodes = given.map((node, index) => ({ ...node, index, children: [] }));
  for (const node of nodes) nodes[node.parent]?.children.push(node);
  let rows = 0;
  const place = (node) => {
    node.x = margin + (node.depth && 90 + (node.depth - 1) * columnWidth);
    node.y = margin + rows * rowHeight;
    node.children.sort((a, b) => (b.return ?? -1e9) - (a.return ?? -1e9)).forEach(place);
    if (node.children.length === 0) ++rows;
  };
  place(nodes[0]);
  const width = nodes.reduce((most, node) => Math.max(most, node.x), 0) + columnWidth;
  return { nodes, width, height: 2 * margin + (rows - 1) * rowHeight };
}

const labelOf = (node) => node.steps.map(stepLabel).join(", ") || "start";

// The model's name gives way, so that its answer shows.
const shortLabel = (node) => clip(labelOf(node).replace(/^.{19,}?(?= → )/, (name) => clip(name, 18)), 26);

function neighbour(nodes, node, key) {
  const column = nodes.filter((other) => other.depth === node.depth).sort((a, b) => a.y - b.y);
  const at = column.indexOf(node);
  return { ArrowLeft: nodes[node.parent], ArrowRight: node.children[0], ArrowUp: column[at - 1], ArrowDown: column[at + 1] }[key];
}

const nodeFacts = (node) => pairs([
  ["Return", node.return == null ? "none" : decimal(node.return)],
  ["Advantage", node.advantage != null && signed(node.advantage)],
  ["Times drawn", node.depth > 0 && node.times_drawn],
  ["Outcome", node.outcome && badge(node.outcome)],
  ["Not a sample", node.pruned ? "it was pruned" : node.by_rule && "a fallback rule chose it"],
]);

export function treeExplorer(given, fields) {
  const { nodes, width, height } = layOut(given);
  const returns = nodes.map((node) => node.return ?? 0);
  const low = returns.reduce((a, b) => Math.min(a, b), 0);
  const detail = html("div.detail");

  function select(node) {
    const path = [];
    for (let on = node; on; on = nodes[on.parent]) path.unshift(on);
    for (const other of nodes) {
      other.mark.setAttribute("tabindex", other === node ? 0 : -1);
      other.mark.setAttribute("aria-pressed", other === node);
      other.edge?.classList.toggle("taken", path.includes(other));
    }
    fill(detail, html("div.card", nodeFacts(node)), stepList(path.flatMap((on) => on.steps)));
  }

  for (const node of nodes) {
    const parent = nodes[node.parent];
    const go = (to) => {
      select(to);
      to.mark.focus();
      remember({ node: to.index });
    };
    const onkeydown = (event) => {
      if (!event.key.startsWith("Arrow") || event.altKey) return;
      event.preventDefault();
      go(neighbour(nodes, node, event.key) ?? node);
    };
    node.edge = parent && svg("path.edge", { d: curve(node.x - 34, parent.y, node.x - 7, node.y), class: node.pruned && "pruned" });
    node.mark = svg("g.node", {
      role: "button", transform: `translate(${node.x} ${node.y})`, class: node.pruned && "pruned",
      "data-scored": node.return != null, "--return": (returns[node.index] - low) / (1 - low),
      onclick: () => go(node), onkeydown,
    },
      svg("title", `${labelOf(node)}: return ${node.return == null ? "none" : decimal(node.return)}`),
      svg("rect", { x: -11, y: -11, width: node.depth ? columnWidth - 22 : 66, height: 22, rx: 11 }),
      svg("circle", { r: 6.5 }),
      svg("text", { x: 12, y: 4 }, shortLabel(node)));
  }
  let best = nodes[0];
  while (best.children.length) best = best.children[0];
  const first = nodes[+fields.node] ?? best;
  select(first);
  const area = html("div.card.scroll.tree", svg("svg.graph", { width, height, role: "group", "aria-label": "Search tree" },
    nodes.map((node) => node.edge), nodes.map((node) => node.mark)));
  requestAnimationFrame(() => area.scrollTo(first.x + 2 * columnWidth - area.clientWidth, first.y - area.clientHeight / 2));

  return section("Branches", "Select a node, or move with the arrow keys, to see the steps that lead to it. Pruned nodes are faint.",
    html("p.legend", `Return ${decimal(low, low ? 2 : 0)}`, html("i.ramp"), "1"),
    area, detail);
}
