// A question, and the steps taken on it.
import { html } from "./dom.js";
import { count, dollars, letter, modelName, words } from "./format.js";
import { answerText, prose } from "./text.js";
import { badge, fold, pairs, pictures } from "./widgets.js";

const isLetters = (answer) => /^[A-Z]+$/.test(answer);

export function questionCard(question, { answer = "", gold = "" } = {}) {
  const names = (letters, index) => isLetters(letters) && letters.includes(letter(index));
  return html("div.card.question",
    prose(question.text),
    pictures(question.images, "A figure of the question"),
    question.options.length > 0 && html("ol.options", question.options.map((option, index) =>
      html("li", { "data-gold": names(gold, index), "data-chosen": names(answer, index) },
        html("span.letter", letter(index)),
        answerText(option),
        names(answer, index) && html("span.badge", "chosen"),
        names(gold, index) && html("span.badge", { "data-outcome": "correct" }, "gold")))),
    question.unit && html("p.quiet", `The answer is wanted in ${question.unit}.`));
}

function replyFold(title, { reply }) {
  if (!reply?.text && !reply?.reasoning) return null;
  const usage = reply.usage;
  const tokens = usage &&
    ` · ${count(usage.input + usage.cache_read + usage.cache_write)} tokens in, ${count(usage.output)} out`;
  return fold([title, tokens], () => html("div.reply",
    reply.reasoning && html("div.quiet", prose(reply.reasoning)),
    /^\s*\{/.test(reply.text) ? html("pre", reply.text) : prose(reply.text)));
}

const confidence = (share) => share != null && `confidence ${Math.min(99, Math.round(100 * share))}%`;

function delegation({ model, view, instruction, checks, peers, finding, call }) {
  const answered = finding.ending === "answered";
  const shown = checks ? `to check step ${checks}`
    : peers ? `with the replies of steps ${peers.join(", ")}`
    : view === "whole_question" && "the whole question";
  return {
    title: ["Ask ", html("b", modelName(model))],
    aside: shown,
    body: [
      view === "sub_question" && html("blockquote", prose(instruction)),
      html("div.finding",
        answered ? html("b", answerText(finding.answer)) : badge(finding.ending),
        html("span.quiet", confidence(finding.confidence))),
      finding.evidence && html("div.evidence", prose(finding.evidence)),
      replyFold("Its whole reply", call),
    ],
  };
}

function toolCall({ tool, arguments: given, result }) {
  const values = Object.entries(given?.constructor === Object ? given : { arguments: given });
  return {
    title: ["Call ", html("b", html("code", tool))],
    aside: result.is_error && badge("failed"),
    body: [
      html("div.arguments", pairs(values.map(([name, value]) =>
        [name, html("pre", typeof value === "string" ? value : JSON.stringify(value))]))),
      html("pre.result", { tabindex: 0 }, result.text),
      pictures(result.images, `A plot made by ${tool}`),
    ],
  };
}

function submission(step) {
  const answered = step.ending === "answered";
  return {
    title: answered ? "Submit" : "Give up",
    aside: confidence(step.confidence),
    body: [
      html("div.finding", answered ? html("b", answerText(step.answer)) : badge(step.ending)),
      pairs([
        ["Rests on", step.evidence_steps.map((number) => `step ${number}`).join(", ")],
        ["Would be overturned by", prose(step.would_overturn)],
        ["On checking", prose(step.cross_check)],
      ]),
    ],
  };
}

const kinds = { delegate_task: delegation, call_tool: toolCall, submit: submission };

export function stepItem(step, index) {
  const { title, aside, body } = kinds[step.action](step);
  return html("li.step", { "data-action": step.action },
    html("span.number", index + 1),
    html("h3", html("span", title), html("span.quiet", aside),
      html("span.cost", step.cost_usd > 0 && dollars(step.cost_usd))),
    (step.reasoning || step.text) && html("div.reasoning", prose(step.reasoning || step.text)),
    body,
    step.deliberation.map((call) => replyFold("The orchestrator's own words", call)));
}

export const stepList = (steps) => html("ol.steps", steps.map(stepItem));

export const stepLabel = (step) =>
  step.action === "delegate_task" ? `${modelName(step.model)} → ${step.finding.answer || words(step.finding.ending)}`
  : step.action === "call_tool" ? step.tool
  : `submit ${step.answer || "nothing"}`;
