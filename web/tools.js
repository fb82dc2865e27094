// The tool graph: whole, or around one tool.
import { get } from "./api.js";
import { curve } from "./chart.js";
import { fill, html, svg } from "./dom.js";
import { clip, plural, words } from "./format.js";
import { toolRing } from "./tool_ring.js";
import { empty, fold, remember, searchBox, section, table } from "./widgets.js";

const [width, boxWidth, rowHeight] = [800, 228, 30];
const mostDrawn = 14;

function neighbourhood(tool, sides, link) {
  const rows = Math.max(1, ...sides.map((side) => Math.min(side.length, mostDrawn)));
  const top = 30, middle = top + (rows * rowHeight) / 2, centre = (width - boxWidth) / 2;
  const box = (name, x, y) => [
    svg("rect", { x, y: y - 12, width: boxWidth, height: 24, rx: 6 }),
    svg("text.middle", { x: x + boxWidth / 2, y: y + 4 }, clip(name, 32)),
  ];
  const side = (neighbours, isRight) => {
    const drawn = neighbours.slice(0, mostDrawn);
    const x = isRight ? width - boxWidth - 1 : 1;
    return [
      svg("text.title.middle", { x: x + boxWidth / 2, y: 14 }, isRight ? "Its outputs fit" : "Its inputs can come from"),
      drawn.length === 0 && svg("text.middle", { x: x + boxWidth / 2, y: middle + 4 }, "no tool"),
      drawn.map(({ name, types }, index) => {
        const y = middle + (index - (drawn.length - 1) / 2) * rowHeight;
        return svg("a.tool", link(name), svg("title", `${name}, by ${types.join(", ")}`),
          svg("path.edge", { d: isRight ? curve(centre + boxWidth, middle, x, y) : curve(x + boxWidth, y, centre, middle) }),
          box(name, x, y));
      }),
    ];
  };
  return svg("svg.chart.graph", { viewBox: `0 0 ${width} ${top + rows * rowHeight}`, role: "group", "aria-label": `Tools next to ${tool.name}` },
    sides.map(side), svg("g.tool.centre", box(tool.name, centre, middle)));
}

const ports = (title, list) => list.length > 0 && section(title, null, table(list,
  ["Name", (port) => html("code", port.name)],
  ["Type", (port) => words(port.type)],
  ["Unit", (port) => port.unit]));

function toolPage(tool, { nodes, edges }, link) {
  const kin = new Set(nodes.filter((other) => other.discipline === tool.discipline).map((other) => other.name));
  // Those of its own discipline come first, and then those that share the most types.
  const neighbours = (own, other) => edges
    .filter((edge) => edge[own] === tool.name)
    .map((edge) => ({ name: edge[other], types: edge.types }))
    .sort((a, b) => kin.has(b.name) - kin.has(a.name) || b.types.length - a.types.length);
  const sides = [neighbours("to", "from"), neighbours("from", "to")];
  const all = (side, isRight) => side.length > mostDrawn &&
    fold(`All ${side.length} tools that ${isRight ? "take its outputs" : "make its inputs"}`, () => table(side,
      ["Tool", ({ name }) => html("a", link(name), name)],
      ["By", ({ types }) => words(types.join(", "))]));
  return [
    html("nav.crumbs", html("a", { href: "#/tools" }, "The whole graph")),
    html("h2.name", { tabindex: -1 }, html("code", tool.name)),
    html("p.facts", html("span", tool.discipline), html("span", words(tool.stage))),
    html("p.prose", tool.description),
    html("div.card.scroll", neighbourhood(tool, sides, link)),
    sides.map(all),
    html("div.halves", ports("Inputs", tool.inputs), ports("Outputs", tool.outputs)),
  ];
}

export async function toolsView(fields) {
  const graph = await get("tools");
  if (graph.nodes.length === 0) return empty("This server has no tools", html("p", "It was started with ", html("code", "--no-tools"), "."));
  const list = html("nav.catalogue", { "aria-label": "Tools" });
  const page = html("div");
  const link = (name) => ({
    href: `#/tools?tool=${encodeURIComponent(name)}`,
    // Drawn in place, so that the list keeps its scroll and its search.
    onclick(event) {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      history.pushState(null, "", location.href);
      remember(Object.assign(fields, { tool: name }));
      showTool();
      page.querySelector("h2").focus({ preventScroll: true });
      scrollTo(0, 0);
    },
    onpointerenter: () => ring.highlight(name),
    onpointerleave: () => ring.highlight(),
    onfocus: () => ring.highlight(name),
    onblur: () => ring.highlight(),
  });
  const ring = toolRing(graph, link);
  const markCurrent = () => {
    for (const item of list.querySelectorAll("a")) item.setAttribute("aria-current", item.textContent === fields.tool);
  };
  function showTool() {
    const tool = graph.nodes.find(({ name }) => name === fields.tool);
    fill(page, tool ? toolPage(tool, graph, link)
      : fields.tool ? empty(`There is no tool ${fields.tool}`)
      : html("div.card.scroll", ring.element));
    markCurrent();
  }
  function showList() {
    const wanted = words(fields.text ?? "").toLowerCase().split(" ");
    const found = graph.nodes.filter(({ name, discipline, description }) =>
      wanted.every((word) => `${name} ${discipline} ${description}`.toLowerCase().includes(word)));
    fill(list, found.length === 0 && html("p.quiet", "No tool matches."),
      [...Map.groupBy(found, (tool) => tool.discipline)].map(([discipline, tools]) =>
        [html("h3", discipline), tools.map(({ name }) => html("a", link(name), name))]));
    markCurrent();
  }
  const search = searchBox("Search tools");
  search.value = fields.text ?? "";
  search.oninput = () => {
    remember(Object.assign(fields, { text: search.value }));
    showList();
  };
  showList();
  showTool();
  return [
    html("header.heading", html("h1", "Tools"),
      html("p.facts", `${plural(graph.nodes.length, "tool")}, joined wherever the type of an output fits an input`)),
    html("div.sided", html("div.side", search, list), page),
  ];
}
