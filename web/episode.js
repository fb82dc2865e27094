// One episode step by step, or one tree of a search.
import { get } from "./api.js";
import { html } from "./dom.js";
import { asText, dollars, percent, plural } from "./format.js";
import { questionCard, stepList } from "./steps.js";
import { answerText } from "./text.js";
import { treeExplorer } from "./tree.js";
import { badge, empty, fold, heading, pairs, runLink, runsLink, section } from "./widgets.js";

function verdict({ outcome, answer, grading, cross_checked: check }, gold) {
  const share = (value) => value != null && percent(value);
  return html("div.card.verdict", { "data-outcome": outcome }, pairs([
    ["Outcome", badge(outcome)],
    ["Answer", answer && html("b", answerText(answer))],
    ["Gold answer", answerText(gold)],
    [grading.judged ? "The judge's reason" : "The grader's reason", grading.reason],
    ["Fields correct", share(grading.field_score)],
    ["Reasoning score", share(grading.reasoning_score)],
    ["Cross-checked", check && `${check.done ? "Yes" : "No"}: ${check.summary}`],
  ]));
}

export async function episodeView(fields, run, position, epoch = 0) {
  const episode = await get(`runs/${run}/episodes/${position}/${epoch}`);
  const { tree, question, steps, answer, grading } = episode;
  const top = heading([runsLink(), runLink(episode.run)], `${tree ? "Tree" : "Question"} ${episode.id}`,
    episode.discipline, episode.source, episode.level, episode.epoch > 0 && `epoch ${episode.epoch + 1}`,
    steps && plural(steps.length, "step"),
    dollars(episode.cost_usd) + (grading.judge_cost_usd ? `, with ${dollars(grading.judge_cost_usd)} for the judge` : ""));
  if (tree) return [top, questionCard(tree.question), treeExplorer(tree.nodes, fields)];
  if (!question) return [top, empty("It has not been played yet", html("p", "Repeating the run's command goes on with it."))];
  const gold = episode.gold ? asText(episode.gold.answer) : "";
  return html("div.narrow", top,
    questionCard(question, { answer, gold }),
    verdict(episode, gold),
    section("Steps", null, stepList(steps)),
    fold("As JSON", () => html("pre", JSON.stringify(episode, null, 2))));
}
