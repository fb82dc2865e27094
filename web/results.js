// Accuracy by group, and the experts of a profile.
import { intervalBar, linear } from "./chart.js";
import { html } from "./dom.js";
import { capital, count, modelName, percent, percents, perThousand } from "./format.js";
import { frontierChart, frontierNote } from "./frontier.js";
import { section, table } from "./widgets.js";

const wholeRange = linear([0, 1]);
const accuracyColumns = [
  ["Accuracy", (row) => percent(row.accuracy), "number"],
  ["", (row) => intervalBar(wholeRange, row.accuracy, row.accuracy_interval), "wide"],
  ["95% interval", (row) => percents(row.accuracy_interval), "number"],
  ["Per 1,000", (row) => perThousand(row.cost_per_question_usd), "number"],
];

export function breakdown(name, groups = {}) {
  const rows = Object.entries(groups).map(([key, group]) => ({ ...group, key }));
  return rows.length > 1 && section(`By ${name}`, null, table(rows,
    [capital(name), (row) => row.key || "(none)", "key"],
    ["Questions", (row) => count(row.questions), "number"],
    ...accuracyColumns));
}

function overlapTable({ experts, overlap }) {
  const shares = new Map();
  for (const { a, b, both_right, either_right } of overlap.filter((pair) => pair.either_right > 0)) {
    for (const key of [`${a} ${b}`, `${b} ${a}`]) shares.set(key, both_right / either_right);
  }
  if (shares.size === 0) return null;
  const scale = linear([...shares.values()]);
  const cell = (share) => share !== undefined && html("div", { "--heat": scale.at(share) }, percent(share));
  return section("Overlap",
    "Of the questions that either gets right, the share that both do. The lower it is, the more the two gain from each other.",
    table(experts,
      ["Expert", (expert, index) => `#${index + 1} ${modelName(expert.name)}`, "key"],
      ...experts.map((other, index) =>
        [`#${index + 1}`, (expert) => cell(shares.get(`${expert.name} ${other.name}`)), "heat"])));
}

export function profile(report) {
  const noVerdict = ({ outcomes }) => report.episodes - (outcomes.correct ?? 0) - (outcomes.wrong ?? 0);
  return [
    section("Experts", frontierNote,
      html("div.card.scroll", frontierChart(report.experts.map((expert) => ({ ...expert, name: modelName(expert.name) })))),
      table(report.experts,
        ["Expert", (expert, index) => `#${index + 1} ${modelName(expert.name)}`, "key"],
        ...accuracyColumns,
        ["Alone right", (expert) => percent(expert.alone_right), "number"],
        ["No verdict", (expert) => count(noVerdict(expert)), "number"])),
    overlapTable(report),
  ];
}
