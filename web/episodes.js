// A run's episodes or trees, filtered and paged.
import { get } from "./api.js";
import { html } from "./dom.js";
import { capital, clip, count, dollars, plural, words } from "./format.js";
import { answerText, inlineProse } from "./text.js";
import { badge, browser, caution, choice, empty, searchBox, table } from "./widgets.js";

export async function episodeBrowser({ summary, report, outcomes, disciplines }, fields) {
  const isSearch = summary.kind === "search";
  const filter = (name, values) => values.length > 1 &&
    choice(name, capital(name), [["", `Every ${name}`], ...values.map((value) => [value, words(value)])]);
  const controls = () => [
    searchBox(isSearch ? "Search by id" : "Search questions, ids and answers"),
    filter("outcome", outcomes),
    filter("discipline", disciplines),
  ];
  const question = (line) => [
    html("div.line", html("a", { href: `#/runs/${summary.run}/${line.position}/${line.epoch}` }, inlineProse(clip(line.question, 500)) || line.id)),
    html("div.line.under", [
      line.question && line.id, line.discipline, report.episodes > report.questions && `epoch ${line.epoch + 1}`,
    ].filter(Boolean).join(" · ")),
  ];
  const counted = (title, key) => [isSearch && title, (line) => count(line.counts[key] ?? 0), "number"];
  const short = (text) => html("div.line", answerText(text));
  const draw = ({ items, total }) => {
    const isFiltered = fields.text || fields.outcome || fields.discipline;
    if (items.length === 0) return empty(isFiltered ? "No episode matches" : "No episodes yet");
    return [
      !isFiltered && total < summary.episodes &&
        caution(`This file holds the first ${count(total)} of ${plural(summary.episodes, "episode")}.`),
      table(items,
        ["Question", question, "wide"],
        [!isSearch && "Answer", (line) => short(line.answer), "short"],
        [summary.kind === "graded" && "Gold", (line) => short(line.gold), "short"],
        counted("Leaves", "leaves"),
        counted("Correct", "correct_leaves"),
        counted("Informative samples", "informative_samples"),
        [(!isSearch || summary.open > 0) && "Outcome", (line) => badge(line.outcome)],
        ["Cost", (line) => dollars(line.cost_usd), "number"]),
    ];
  };
  return browser(fields, controls, (asked) => get(`runs/${summary.run}/episodes`, asked), draw);
}
