// One run: its results, and its episodes.
import { get } from "./api.js";
import { html } from "./dom.js";
import { episodeBrowser } from "./episodes.js";
import { capital, count, dollars, expertNames, percent, percents, perThousand, plural, runName, when, words } from "./format.js";
import { breakdown, profile } from "./results.js";
import { training } from "./training.js";
import { caution, fold, heading, pairs, runsLink, section, table, tiles } from "./widgets.js";

function outcomeBar(outcomes) {
  const present = Object.entries(outcomes).filter(([, number]) => number > 0);
  return [
    html("div.outcomes", present.map(([outcome, number]) => html("i", { "data-outcome": outcome, "--share": number }))),
    html("p.legend", present.map(([outcome, number]) =>
      html("span", { "data-outcome": outcome }, `${count(number)} ${words(outcome)}`))),
  ];
}

// The report's tables as the terminal has them, but for what is drawn: every table of intervals,
// the overlap, and the rows that the tiles hold.
function otherTables(tables) {
  const drawnRows = ["Run", "Method", "Accuracy", "Cost", "Outcomes", "Trees", "Informative samples"];
  const isDrawn = ({ title, header }) => header.includes("95% interval") || title.startsWith("Overlap");
  return tables.filter((one) => !isDrawn(one)).map(({ title, header, rows, text_columns }, index) =>
    header.length === 0
      ? section(index > 0 && title, null, pairs(rows.filter(([label]) => index > 0 || !drawnRows.includes(label))))
      : section(title || capital(header[0]), null, table(rows, ...header.map((name, column) =>
          [capital(name), (row) => row[column], column >= text_columns && "number"]))));
}

function graded({ summary, report, tables }) {
  const [notes, ...others] = otherTables(tables);
  return [
    summary.open > 0 && caution(`${count(summary.open)} of its episodes failed or are unfinished, and count as not correct. ` +
      "Repeating its command plays them."),
    tiles(
      [report.experts ? "Accuracy of a vote of all" : "Accuracy", percent(report.accuracy), `95% interval ${percents(report.accuracy_interval)}`],
      ["Per 1,000 questions", perThousand(report.cost_per_question_usd), `${dollars(report.cost_usd)} in all`],
      ["Questions", count(report.questions), report.episodes > report.questions && plural(report.episodes, "episode")]),
    outcomeBar(report.outcomes),
    notes,
    ["level", "discipline", "source"].map((name) => breakdown(name, report[`by_${name}`])),
    report.experts && profile(report),
    others,
  ];
}

const search = ({ summary, report, tables }) => [
  tiles(
    ["Trees", count(report.trees), summary.open > 0 && `${count(summary.open)} more unfinished`],
    ["Informative samples", count(report.informative_samples), `of ${count(report.samples)}`],
    ["Cost", dollars(report.cost_usd), plural(report.paid_calls, "paid call")]),
  fold("What the search bought", () => otherTables(tables)[0]),
];

const ungraded = ({ summary }) => tiles(["Episodes", count(summary.episodes)], ["Cost", dollars(summary.cost_usd)]);

export async function runView(fields, id) {
  const run = await get(`runs/${id}`);
  const { summary } = run;
  return [
    heading(runsLink(), runName(summary),
      `${summary.command} · ${summary.title}`, when(summary.created_at), html("code", summary.run)),
    summary.experts.length > 2 && html("p.note", `Experts: ${expertNames(summary)}`),
    { graded, search, training, ungraded }[summary.kind](run),
    summary.kind !== "training" &&
      section(summary.kind === "search" ? "Trees" : "Episodes", null, await episodeBrowser(run, fields)),
    fold(`Settings and prompts, as Orrery ${summary.version} stored them`, () =>
      html("pre", JSON.stringify(run.settings, null, 2))),
  ];
}
