// Accuracy against cost, with intervals.
import { chart, linear, logarithmic } from "./chart.js";
import { svg } from "./dom.js";
import { clip, percent, percents, perThousand, priceTick } from "./format.js";

const [width, height] = [1040, 380];

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

// Beside its point where there is room, and else left to the tooltip.
function placeLabel(text, x, y, taken) {
  const length = 6.3 * text.length;
  for (const [dx, dy] of [[10, 0], [-10, 0], [8, 14], [-8, -14], [8, -14], [-8, 14], [8, 27], [-8, -27], [-8, 27], [8, -27], [4, -38], [4, 38]]) {
    const left = dx > 0 ? x + dx : x + dx - length;
    const box = { left, right: left + length, top: y + dy - 6, bottom: y + dy + 6 };
    if (box.left < 56 || box.right > width || taken.some((other) => overlap(box, other))) continue;
    taken.push(box);
    return svg("text.name", { x: x + dx, y: y + dy + 4, class: dx < 0 && "end" }, text);
  }
  return null;
}

// Each point has a report's accuracy, interval and cost, a `name`, and perhaps a `label` and `href`.
export function frontierChart(points) {
  const cost = (point) => point.cost_per_question_usd;
  const best = [];
  for (const point of points.toSorted((a, b) => cost(a) - cost(b) || b.accuracy - a.accuracy)) {
    if (best.length === 0 || point.accuracy > best.at(-1).accuracy) best.push(point);
  }
  const axes = {
    x: {
      scale: logarithmic(points.map((point) => 1000 * cost(point))),
      title: "Cost of 1,000 questions (log scale)",
      format: (usd) => (usd ? priceTick(usd) : "free"),
    },
    y: {
      scale: linear(points.flatMap((point) => point.accuracy_interval)),
      title: "Accuracy",
      format: (share) => `${+(100 * share).toFixed(2)}%`,
    },
  };
  return chart({ width, height, label: "Accuracy against cost", ...axes }, (toX, toY) => {
    const at = (point) => [toX(1000 * cost(point)), toY(point.accuracy)];
    const taken = points.flatMap((point) => {
      const [x, y] = at(point), [bottom, top] = point.accuracy_interval.map(toY);
      return [{ left: x - 6, right: x + 6, top: y - 6, bottom: y + 6 }, { left: x - 1, right: x + 1, top, bottom }];
    });
    const mark = (point) => {
      const [x, y] = at(point), [y1, y2] = point.accuracy_interval.map(toY);
      return svg(point.href ? "a.point" : "g.point", { href: point.href, class: best.includes(point) && "best" },
        svg("title", `${point.name}: ${percent(point.accuracy)} (${percents(point.accuracy_interval)}) ` +
          `at ${perThousand(cost(point))} per 1,000`),
        svg("line", { x1: x, x2: x, y1, y2 }),
        svg("circle", { cx: x, cy: y, r: 5 }),
        placeLabel(clip(point.label ?? point.name, 30), x, y, taken));
    };
    return [svg("polyline.frontier", { points: best.map(at).join(" ") }), [...new Set([...best, ...points])].map(mark)];
  });
}

export const frontierNote = "Bars are 95% intervals. The line joins those that nothing cheaper beats.";
