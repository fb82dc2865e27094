// The curves and rounds of a training run.
import { exported } from "./api.js";
import { chart, linear } from "./chart.js";
import { html, svg } from "./dom.js";
import { count, decimal, dollars, percent, perThousand, plural, priceTick } from "./format.js";
import { empty, runLink, section, table, tiles } from "./widgets.js";

const plain = (number) => `${+number.toPrecision(4)}`.replace("-", "−");
const share = (number) => `${plain(100 * number)}%`;

// A line for each of `series`, which are lists of [x, y].
function curves(title, along, series, format = plain) {
  const all = series.flat();
  if (all.length === 0) return null;
  const x = { scale: linear(all.map(([at]) => at), { whole: true }), title: along, format: count };
  const y = { scale: linear(all.map(([, value]) => value)), title, format };
  return html("div.card", chart({ width: 340, height: 230, label: `${title} by ${along}`, x, y }, (toX, toY) =>
    series.map((line) => [
      svg("polyline.line", { points: line.map(([at, value]) => [toX(at), toY(value)]).join(" ") }),
      (all.length <= 40 || line.length === 1) && line.map(([at, value]) =>
        svg("circle.dot", { cx: toX(at), cy: toY(value), r: 3 }, svg("title", `${along} ${at}: ${format(value)}`))),
    ])));
}

export function training({ report: { rounds, best_round, cost_usd } }) {
  if (rounds.length === 0) return empty("No round has begun");
  const validated = rounds.filter((round) => round.validation);
  const byRound = (key) => [validated.map((round) => [round.round, round.validation[key]])];
  let steps = 0;
  const numbered = rounds.map((round) => (round.steps ?? []).map((step) => ({ ...step, overall: ++steps })));
  const byStep = (key) => numbered.map((round) => round.map((step) => [step.overall, step[key]]));
  const kept = rounds[best_round]?.validation;
  const validation = (key, format) => (round) => round.validation && format(round.validation[key]);
  return [
    tiles(
      ["Kept", best_round == null ? "Nothing yet" : `Round ${best_round}`, `${plural(steps, "step")} in all`],
      kept && ["Its validation return", decimal(kept.return), `${percent(kept.accuracy)} of ${plural(kept.questions, "question")} right`],
      ["Cost", dollars(cost_usd)]),
    validated.length > 0 && section("Validation", null, html("div.thirds",
      curves("Return", "round", byRound("return")),
      curves("Accuracy", "round", byRound("accuracy"), share),
      curves("Cost of 1,000 questions", "round", byRound("mean_cost_usd"), (usd) => priceTick(+(1000 * usd).toPrecision(4))))),
    steps > 0 && section("Training", "Each round has a line of its own, since its samples are new.", html("div.thirds",
      curves("Loss", "step", byStep("loss")),
      curves("KL", "step", byStep("kl")),
      curves("Clip share", "step", byStep("clip_share"), share))),
    section("Rounds", null, table(rounds,
      ["Round", (round) => [`${round.round} ${round.kind} `,
        round.round === best_round && html("span.badge", { "data-outcome": "correct" }, "kept"),
        !round.finished && html("span.badge", "unfinished")]],
      [!exported && "Runs", (round) => html("span.facts", Object.entries(round.runs ?? {}).map(([stage, id]) => html("span", runLink(id, stage))))],
      ["Samples", (round) => count(round.trained ?? 0), "number"],
      ["Steps", (round) => count(round.steps?.length ?? 0), "number"],
      ["Return", validation("return", decimal), "number"],
      ["Accuracy", validation("accuracy", percent), "number"],
      ["Per 1,000", validation("mean_cost_usd", perThousand), "number"])),
  ];
}
