// The runs of the store.
import { get } from "./api.js";
import { fill, html } from "./dom.js";
import { count, dollars, expertNames, modelName, percent, percents, perThousand, plural, runName, when } from "./format.js";
import { frontierChart, frontierNote } from "./frontier.js";
import { browser, choice, command, empty, remember, runLink, searchBox, table } from "./widgets.js";

// "vote of 3", or a single expert's name.
function shortName(run) {
  if (run.method === "single") return modelName(run.experts[0]);
  return ["vote", "cascade"].includes(run.method) ? `${run.method} of ${run.experts.length}` : run.method;
}

const runPoint = (run) => ({ ...run, name: runName(run), label: shortName(run), href: `#/runs/${run.run}` });

const dataName = ([run]) => `${run.title}, ${plural(run.questions, "question")}`;

// Accuracies on different questions do not belong on one plot, nor do those of unfinished runs.
function plot(runs, fields) {
  const finished = runs.filter((run) => run.kind === "graded" && run.questions > 0 && run.open === 0);
  const groups = [...Map.groupBy(finished, (run) => `${run.data_hash.slice(0, 12)}-${run.questions}`)]
    .filter(([, group]) => group.length > 1)
    .sort(([, a], [, b]) => b.length - a.length);
  if (groups.length === 0) return null;
  const area = html("div.scroll");
  const picker = choice("data", "Dataset", groups.map(([hash, group]) => [hash, dataName(group)]));
  const draw = () => fill(area, frontierChart(groups[picker.selectedIndex][1].map(runPoint)));
  picker.selectedIndex = Math.max(0, groups.findIndex(([hash]) => hash === fields.data));
  picker.onchange = () => {
    remember(Object.assign(fields, { data: picker.value }));
    draw();
  };
  draw();
  return html("figure.card",
    html("figcaption", groups.length > 1 ? picker : html("h2", dataName(groups[0][1])),
      html("span.note", `The finished runs of this page. ${frontierNote}`)),
    area);
}

function selection(fields) {
  const chosen = new Set(fields.chosen?.split(","));
  const bar = html("div.selection");
  const show = () => fill(bar, chosen.size > 0 && [
    html("span", chosen.size === 1 ? "Select another run to compare with it" : `${chosen.size} runs, against the first selected`),
    chosen.size > 1 && html("a.button.primary", { href: `#/compare?runs=${[...chosen]}` }, "Compare"),
  ]);
  const box = ({ run }) => html("input", {
    type: "checkbox", checked: chosen.has(run), "aria-label": `Select run ${run}`,
    onchange() {
      if (!chosen.delete(run)) chosen.add(run);
      remember(Object.assign(fields, { chosen: `${[...chosen]}` }));
      show();
    },
  });
  return { bar: show(), box };
}

function runTable(runs, box) {
  const graded = (cell) => (run) => run.kind === "graded" && cell(run);
  return table(runs,
    ["", graded(box), "tight"],
    ["Run", (run) => [
      html("div.line", { title: expertNames(run) }, runLink(run.run, runName(run))),
      html("div.line.under", `${run.command} · ${run.title}`),
    ], "wide"],
    ["Accuracy", graded((run) => [percent(run.accuracy), html("div.under", percents(run.accuracy_interval))]), "number"],
    ["Per 1,000", graded((run) => perThousand(run.cost_per_question_usd)), "number"],
    ["Cost", (run) => dollars(run.cost_usd), "number"],
    ["Episodes", (run) => run.kind !== "training" &&
      [count(run.episodes), run.open > 0 && html("div.under.warn", `${count(run.open)} open`)], "number"],
    ["Begun", (run) => [when(run.created_at), html("div.under", html("code", run.run))], "number"]);
}

export async function runsView(fields) {
  const { bar, box } = selection(fields);
  const controls = ({ commands }) => [
    searchBox("Search by method, model, dataset or id"),
    choice("command", "Command", [["", "Every command"], ...commands.map((name) => [name, name])]),
  ];
  const draw = ({ items }) => {
    const isFiltered = fields.text || fields.command || fields.skip;
    if (!isFiltered && items.every((run) => run.command === "serve" && run.episodes === 0)) {
      return empty("No runs yet",
        html("p", html("a", { href: "#/ask" }, "Ask a question"), ", or evaluate your team on a dataset:"),
        command("orrery eval questions.jsonl --limit 20"));
    }
    return items.length ? [plot(items, fields), runTable(items, box)] : empty("No run matches");
  };
  const load = ({ text, command, skip }) => get("runs", { text, command, skip });
  return [html("header.heading", html("h1", "Runs")), await browser(fields, controls, load, draw), bar];
}
