// Runs against the first of them, paired on their shared questions.
import { get } from "./api.js";
import { intervalBar, linear } from "./chart.js";
import { capital, count, percent, perThousand, plural, points, runName } from "./format.js";
import { caution, heading, runLink, runsLink, section, table, tiles } from "./widgets.js";

const range = (interval) => interval.map(points).join(" to ");

function differences(name, groups = {}) {
  const rows = Object.entries(groups);
  if (rows.length < 2) return null;
  const scale = linear([0, ...rows.flatMap(([, group]) => group.difference_interval)]);
  return table(rows,
    [capital(name), ([key]) => key || "(none)", "key"],
    ["Questions", ([, group]) => count(group.questions), "number"],
    ["Points", ([, group]) => points(group.difference), "number"],
    ["", ([, group]) => intervalBar(scale, group.difference, group.difference_interval, 0), "wide"],
    ["95% interval", ([, group]) => range(group.difference_interval), "number"]);
}

const unfinished = ({ summary }) =>
  summary.open > 0 && caution(`Run ${summary.run} has ${count(summary.open)} failed or unfinished episodes, which count as not correct.`);

function comparison(base, other, found) {
  const differs = (part) => JSON.stringify(part(base)) !== JSON.stringify(part(other));
  return section(runLink(found.run, runName(other.summary)), `On ${plural(found.questions, "shared question")}.`,
    differs((run) => run.summary.data_hash) && caution("The two read different data. Questions are paired by their ids alone."),
    differs((run) => run.settings.grading) && caution("The two were graded by different rules or judges."),
    unfinished(other),
    tiles(
      ["gain_from_tools" in found ? "Gain from tools" : "Difference", `${points(found.difference)} points`,
        `95% interval ${range(found.difference_interval)}`],
      ["Accuracy", percent(found.accuracy), `against ${percent(found.base_accuracy)}`],
      ["Per 1,000 questions", perThousand(found.cost_per_question_usd), `against ${perThousand(found.base_cost_per_question_usd)}`],
      ["Sign test", found.p_value < 0.001 ? "p < 0.001" : `p = ${found.p_value.toPrecision(2)}`,
        `${count(found.gains)} better, ${count(found.losses)} worse`]),
    differences("level", found.by_level),
    differences("discipline", found.by_discipline));
}

export async function compareView({ runs }) {
  const { base: first, comparisons } = await get("compare", { runs });
  const ids = [first, ...comparisons.map((found) => found.run)];
  const [base, ...others] = await Promise.all(ids.map((id) => get(`runs/${id}`)));
  return [
    heading(runsLink(), "Comparison", ["Against ", runLink(first, runName(base.summary))], base.summary.title,
      others.length > 1 && "p-values are not corrected for comparing several runs"),
    unfinished(base),
    comparisons.map((found, index) => comparison(base, others[index], found)),
  ];
}
