// Puts a question to the server, and shows its steps as they arrive.
import { chat, dataUrl, request } from "./api.js";
import { fill, html } from "./dom.js";
import { count, dollars } from "./format.js";
import { stepItem } from "./steps.js";
import { prose } from "./text.js";
import { caution, choice, problem } from "./widgets.js";

// Kept while other views are shown, since an episode may be in flight.
let view;

function figureTray() {
  const element = html("div.tray");
  const add = (files) => {
    for (const file of files) {
      const image = html("img", { alt: file.name });
      const item = html("figure", image, html("button", {
        type: "button", "aria-label": `Remove ${file.name}`, onclick: () => item.remove(),
      }, "×"));
      dataUrl(file).then((url) => (image.src = url), (error) => image.replaceWith(problem(error)));
      element.append(item);
    }
  };
  return { element, add, urls: () => [...element.querySelectorAll("img")].map((image) => image.src) };
}

function requestBody(form, figures) {
  const { question, model, options, multiple, unit, discipline, id } = Object.fromEntries(new FormData(form));
  const images = figures.map((url) => ({ type: "image_url", image_url: { url } }));
  return {
    model,
    messages: [{ role: "user", content: [{ type: "text", text: question }, ...images] }],
    options: options.split("\n").filter((line) => line.trim()),
    multiple: Boolean(multiple),
    unit,
    discipline,
    metadata: { question_id: id },
    stream_options: { include_usage: true, include_steps: true },
  };
}

async function play(body, output, signal) {
  const steps = html("ol.steps");
  const waiting = html("p.waiting", { role: "status" }, "Choosing the first step…");
  fill(output, steps, waiting);
  let reply = "", finish, announced = [];
  try {
    for await (const { choices: [first], step, usage } of chat(body, signal)) {
      reply += first?.delta.content ?? "";
      finish = first?.finish_reason ?? finish;
      if (step) {
        steps.append(stepItem(step, steps.children.length));
        announced = [];
      } else if (first?.delta.reasoning_content) {
        announced.push(first.delta.reasoning_content.split("\n")[0]);
      }
      fill(waiting, announced.join("\n") || "Choosing the next step…");
      if (!usage) continue;
      output.append(html("div.card.conclusion", { role: "status" }, prose(reply),
        finish === "length" && caution("The reply was cut off at its output limit."),
        finish === "content_filter" && caution("The provider refused to answer."),
        html("p.facts",
          html("span", dollars(usage.cost_usd)),
          html("span", `${count(usage.total_tokens)} tokens`),
          html("span", html("a", { href: `#/runs/${usage.run}/${usage.episode}` }, "Link to this episode")))));
    }
  } catch (error) {
    output.append(signal.aborted
      ? caution("Stopped. No further call begins; one in flight is still paid for and stored.")
      : problem(error));
  }
  waiting.remove();
}

const particulars = () =>
  html("details", html("summary", "Options, unit and discipline"), html("div.particulars",
    html("label.wide", "Options, one a line", html("textarea", { name: "options", rows: 4 })),
    html("label.wide.inline", html("input", { type: "checkbox", name: "multiple" }), "Several may be right"),
    html("label", "Unit of the answer", html("input", { name: "unit" })),
    html("label", "Discipline", html("input", { name: "discipline" })),
    html("label", "Question id, for recorded experts", html("input", { name: "id" }))));

// Keeps the end of `element` in sight as it grows, unless the reader has scrolled away from it.
function followed(element) {
  let before = 0;
  new ResizeObserver(() => {
    const { bottom, height } = element.getBoundingClientRect();
    if (height > before && bottom - (height - before) <= innerHeight) scrollBy(0, Math.max(0, bottom + 24 - innerHeight));
    before = height;
  }).observe(element);
  return element;
}

function askPage(models) {
  const output = followed(html("div.output"));
  const tray = figureTray();
  const picker = html("input", { type: "file", accept: "image/*", multiple: true, hidden: true, onchange() {
    tray.add(picker.files);
    picker.value = "";
  } });
  let stopper;
  const ask = html("button.primary", { title: "Ctrl+Enter" }, "Ask");
  const stop = html("button", { type: "button", hidden: true, onclick: () => stopper.abort() }, "Stop");
  const takeFiles = (event) => {
    const { files, types } = event.dataTransfer ?? event.clipboardData;
    // Word processors copy text together with a picture of it.
    if (files.length === 0 || (event.type === "paste" && types.includes("text/plain"))) return;
    event.preventDefault();
    tray.add(files);
  };
  const form = html("form.card.composer", {
    async onsubmit(event) {
      event.preventDefault();
      if (ask.disabled) return;
      stopper = new AbortController();
      [ask.disabled, stop.hidden] = [true, false];
      await play(requestBody(form, tray.urls()), output, stopper.signal);
      [ask.disabled, stop.hidden] = [false, true];
    },
    onkeydown(event) {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
      // Enter in a one-line field would spend money on a half-written question.
      if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
    },
  },
    html("textarea", { name: "question", rows: 4, required: true, autofocus: true, "aria-label": "Question",
      placeholder: "How many eV has a 532 nm photon?" }),
    tray.element,
    particulars(),
    html("div.actions",
      html("button", { type: "button", onclick: () => picker.click() }, "Add a figure"), picker,
      choice("model", "Model", models.map(({ id, method }) => [id, id === method ? id : `${id} (${method})`])),
      stop, ask));
  return html("div.narrow", { onpaste: takeFiles, ondrop: takeFiles, ondragover: (event) => event.preventDefault() },
    html("header.heading", html("h1", "Ask"),
      html("p.facts", "Write a question, with LaTeX if you like. Drop or paste its figures here.")),
    form, output);
}

export async function askView() {
  const { data } = await (await request("v1/models")).json();
  return (view ??= askPage(data));
}
