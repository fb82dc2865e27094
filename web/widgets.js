// Parts that several views share.
import { exported, pageSize, pictureUrl, queryString } from "./api.js";
import { fill, html } from "./dom.js";
import { capital, count, words } from "./format.js";

export const empty = (title, ...advice) => html("div.empty", html("h2", title), advice);
export const problem = (error) => html("p.problem", { role: "alert" }, capital(error.message));
export const caution = (...text) => html("p.caution", text);
export const command = (line) => html("pre.command", line);
export const badge = (outcome) => html("span.badge", { "data-outcome": outcome }, words(outcome));
export const runLink = (id, text = html("code", id)) => html("a", { href: `#/runs/${id}` }, text);
export const runsLink = () => !exported && html("a", { href: "#/runs" }, "Runs");

export const heading = (crumbs, title, ...under) =>
  html("header.heading",
    html("nav.crumbs", { "aria-label": "Breadcrumbs" }, crumbs),
    html("h1", title),
    html("p.facts", under.filter(Boolean).map((fact) => html("span", fact))));

export const section = (title, note, ...content) =>
  html("section", title && html("h2", title), note && html("p.note", note), content);

// Large figures, each [label, value, note].
export const tiles = (...figures) =>
  html("dl.tiles", figures.filter(Boolean).map(([label, value, note]) =>
    html("div", html("dt", label), html("dd.value", value), note && html("dd", note))));

// Pairs of a label and a value, without those that have no value.
export const pairs = (list) =>
  html("dl.pairs", list.filter(([, value]) => value).map(([label, value]) =>
    [html("dt", label), html("dd", value)]));

// Its content is made when it is first opened.
export function fold(title, make) {
  const details = html("details", html("summary", title));
  details.addEventListener("toggle", () => details.append(make()), { once: true });
  return details;
}

// A column is [title, cell of a row, class]. One with the title false is left out.
export function table(rows, ...columns) {
  const shown = columns.filter(([title]) => title !== false);
  return html("div.scroll", html("table",
    html("thead", html("tr", shown.map(([title, , kind]) => html("th", { scope: "col", class: kind }, title)))),
    html("tbody", rows.map((row, index) =>
      html("tr", shown.map(([, cell, kind]) => html("td", { class: kind }, cell(row, index))))))));
}

// Options are [value, text].
export const choice = (name, label, options) =>
  html("select", { name, "aria-label": label }, options.map(([value, text]) => html("option", { value }, text)));

export const searchBox = (label) =>
  html("input", { type: "search", name: "text", placeholder: label, "aria-label": label, autocomplete: "off" });

// Puts the view's state into the address, so that it can be linked to and returned to.
export const remember = (fields) =>
  history.replaceState(null, "", (location.hash.split("?")[0] || "#/") + queryString(fields));

// Controls that set `fields`, above the page of results that `load` gets and `draw` shows.
export async function browser(fields, controls, load, draw) {
  const results = html("div");
  const place = html("span.quiet", { role: "status" });
  const turn = (by) => async () => {
    await update({ skip: Math.max(0, (+fields.skip || 0) + by) });
    if (form.getBoundingClientRect().top < 0) form.scrollIntoView();
  };
  const back = html("button", { onclick: turn(-pageSize) }, "Previous");
  const on = html("button", { onclick: turn(pageSize) }, "Next");
  const present = (page) => {
    const skip = +fields.skip || 0;
    const end = skip + page.items.length;
    fill(results, draw(page));
    fill(place, page.items.length > 0 && `${count(skip + 1)}–${count(end)} of ${count(page.total)}`);
    back.disabled = skip === 0;
    on.disabled = end >= page.total;
    back.hidden = on.hidden = back.disabled && on.disabled;
  };

  let latest = 0;
  async function update(changes) {
    const own = ++latest;
    if (!results.isConnected) return;
    remember(Object.assign(fields, changes));
    results.setAttribute("aria-busy", true);
    const page = await load(fields).catch((error) => ({ error }));
    if (own !== latest) return;
    results.removeAttribute("aria-busy");
    page.error ? fill(results, problem(page.error)) : present(page);
  }

  let pause;
  const oninput = ({ target }) => {
    clearTimeout(pause);
    const changes = { ...Object.fromEntries(new FormData(form)), skip: 0 };
    pause = setTimeout(update, target.type === "search" ? 250 : 0, changes);
  };
  const first = await load(fields);
  const form = html("form.filters", { oninput, onsubmit: (event) => event.preventDefault() }, controls(first));
  for (const control of form.elements) control.value = fields[control.name] ?? "";
  present(first);
  return [form, results, html("div.pager", place, back, on)];
}

export const pictures = (hashes, what) =>
  hashes?.length > 0 && html("div.pictures", hashes.map((hash) => {
    const image = html("img", { alt: what });
    pictureUrl(hash).then(
      (url) => (image.src = url),
      () => image.replaceWith(html("p.quiet", `${what}: not in the store.`)),
    );
    return image;
  }));
