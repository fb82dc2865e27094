// The whole tool graph, with the tools on a ring in the order of their disciplines.
import { fill, svg } from "./dom.js";
import { capital, plural } from "./format.js";

const radius = 250;
const gap = 4; // between disciplines, in places of one tool

const polar = (turn, distance) => [
  distance * Math.sin(2 * Math.PI * turn),
  -distance * Math.cos(2 * Math.PI * turn),
];

// `link` gives the attributes of a tool's link. `highlight` takes a tool's name, or nothing.
export function toolRing({ nodes, edges }, link) {
  const groups = [...Map.groupBy(nodes, (tool) => tool.discipline)];
  const places = nodes.length + gap * groups.length;
  const turns = new Map();
  groups.forEach(([, tools], index) => {
    for (const { name } of tools) turns.set(name, (turns.size + gap * (index + 0.5)) / places);
  });

  // Near tools are joined close to the ring, and far ones through its middle.
  const chord = ({ from, to }) => {
    const [a, b] = [from, to].map((name) => polar(turns.get(name), radius - 5));
    const pull = 0.42 * (1 - Math.hypot(a[0] - b[0], a[1] - b[1]) / (2 * radius));
    return `M${a}Q${pull * (a[0] + b[0])},${pull * (a[1] + b[1])} ${b}`;
  };
  const lit = svg("g.lit");
  function highlight(name) {
    const own = edges.filter(({ from, to }) => from === name || to === name);
    fill(lit, name && [
      svg("path.edge", { d: own.map(chord).join("") }),
      svg("text.title.middle", { y: radius + 56 }, `${name} · ${plural(own.length, "link")}`),
    ]);
  }

  const arc = ([discipline, tools], index) => {
    const names = new Set(tools.map((tool) => tool.name));
    const [x, y] = polar((turns.get(tools[0].name) + turns.get(tools.at(-1).name)) / 2, radius + 22);
    const dot = (name) => {
      const [cx, cy] = polar(turns.get(name), radius);
      // The list beside the ring is the keyboard's way to the same tools.
      return svg("a", { ...link(name), tabindex: -1, "aria-label": name },
        svg("circle", { cx, cy, r: Math.min(6, (2.9 * radius) / places) }));
    };
    return svg("g", { "--hue": 255 + (360 * index) / groups.length },
      edges.filter(({ from }) => names.has(from)).map((edge) => svg("path.chord", { d: chord(edge) })),
      [...names].map(dot),
      svg("text.discipline", { x, y: y + 4, class: x < 0 && "end" }, `${capital(discipline)} (${tools.length})`));
  };
  const element = svg("svg.chart.ring", {
    viewBox: `-400 ${-radius - 40} 800 ${2 * radius + 106}`, role: "group", "aria-label": "Tool graph",
    "--faint": Math.min(0.6, 7 / Math.sqrt(edges.length + 1)),
  }, groups.map(arc), lit);
  return { element, highlight };
}
