// Scales, axes and intervals.
import { html, svg } from "./dom.js";

// A scale has `ticks`, and `at` takes a value to its place from 0 to 1.
export function linear(values, { whole = false } = {}) {
  let low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
  if (high === low) [low, high] = [low && low - Math.abs(low) / 10, high ? high + Math.abs(high) / 10 : 1];
  const rough = Math.max((high - low) / 6, whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * (1 - 1e-9));
  const first = Math.floor(low / step), last = Math.ceil(high / step);
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, i) => +((first + i) * step).toPrecision(12)),
    at: (value) => (value / step - first) / (last - first),
  };
}

// Zero, which has no logarithm, gets a place of its own at the left.
export function logarithmic(values) {
  const logs = values.filter((value) => value > 0).map(Math.log10);
  if (logs.length === 0) return { ticks: [0], at: () => 0.5 };
  const low = Math.min(...logs) - 0.25, high = Math.max(...logs) + 0.25;
  const start = logs.length < values.length ? 0.1 : 0;
  const ticks = start ? [0] : [];
  for (let power = Math.floor(low); power < high; ++power) {
    const round = (high - low > 3.5 ? [1] : [1, 2, 5]).map((digit) => +`${digit}e${power}`);
    ticks.push(...round.filter((tick) => Math.log10(tick) >= low && Math.log10(tick) <= high));
  }
  return { ticks, at: (value) => (value > 0 ? start + ((1 - start) * (Math.log10(value) - low)) / (high - low) : 0.02) };
}

// An axis is {scale, title, format}. `draw` gets the functions from values to pixels.
export function chart({ width, height, label, x, y }, draw) {
  const [left, right, top, bottom] = [56, width - 16, 30, height - 44];
  const toX = (value) => left + x.scale.at(value) * (right - left);
  const toY = (value) => bottom - y.scale.at(value) * (bottom - top);
  return svg("svg.chart", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": label },
    svg("g", { "aria-hidden": "true" },
      y.scale.ticks.map((tick) => [
        svg("line.grid", { x1: left, x2: right, y1: toY(tick), y2: toY(tick) }),
        svg("text.end", { x: left - 8, y: toY(tick) + 4 }, y.format(tick)),
      ]),
      x.scale.ticks.map((tick) => [
        svg("line.grid", { x1: toX(tick), x2: toX(tick), y1: bottom, y2: bottom + 5 }),
        svg("text.middle", { x: toX(tick), y: bottom + 19 }, x.format(tick)),
      ]),
      svg("text.title", { x: 4, y: 12 }, y.title),
      svg("text.end", { x: right, y: height - 4 }, x.title)),
    draw(toX, toY));
}

// A value and its interval on a line, for a table's cell. The numbers stand beside it.
export const intervalBar = (scale, value, [low, high], origin) =>
  html("div.interval", { "--low": scale.at(low), "--high": scale.at(high), "--value": scale.at(value) },
    origin !== undefined && html("i", { "--value": scale.at(origin) }));

// The edge of a graph that runs from left to right.
export const curve = (x1, y1, x2, y2) => `M${x1},${y1}C${(x1 + x2) / 2},${y1} ${(x1 + x2) / 2},${y2} ${x2},${y2}`;
