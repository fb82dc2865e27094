// Shows the view that the address names.
import { exported, knownKey, rememberKey } from "./api.js";
import { askView } from "./ask.js";
import { compareView } from "./compare.js";
import { fill, html } from "./dom.js";
import { episodeView } from "./episode.js";
import { runView } from "./run.js";
import { runsView } from "./runs.js";
import { toolsView } from "./tools.js";
import { empty, problem } from "./widgets.js";

// The pattern's groups and the query go to the view. The last is the tab that it is under.
const routes = [
  [/^\/ask$/, askView, "ask"],
  [/^\/runs$/, runsView, "runs"],
  [/^\/compare$/, compareView, "runs"],
  [/^\/runs\/(\w+)$/, runView, "runs"],
  [/^\/runs\/(\w+)\/(\d+)(?:\/(\d+))?$/, episodeView, "runs"],
  [/^\/tools$/, toolsView, "tools"],
];
const home = exported ? `/runs/${exported}` : "/ask";
const main = document.querySelector("main");
let latest = 0;

const nowhere = () => empty("There is no such page", html("a", { href: "#/" }, "Go to the start"));

function keyForm() {
  const field = html("input", { type: "password", required: true, pattern: "[ -~]+", autofocus: true });
  const onsubmit = (event) => {
    event.preventDefault();
    rememberKey(field.value.trim());
    show();
  };
  return html("form.key", { onsubmit },
    html("h1", "This server has a key"),
    html("p.quiet", "Enter its ", html("code", "ORRERY_API_KEY"), ". It is kept until you close this tab."),
    knownKey() && problem(new Error("that was not the key")),
    html("label", "Key", field),
    html("button.primary", "Unlock"));
}

async function show() {
  const turn = ++latest;
  const [, given, query] = location.hash.match(/^#?([^?]*)(.*)/);
  const path = given.length > 1 ? given : home;
  const [pattern, view, tab] = routes.find(([own]) => own.test(path)) ?? [/^/, nowhere];
  for (const link of document.querySelectorAll(".top nav a")) {
    link.setAttribute("aria-current", link.hash === `#/${tab}` ? "page" : "false");
  }
  main.setAttribute("aria-busy", true);
  let content;
  try {
    const fields = Object.fromEntries(new URLSearchParams(query));
    content = await view(fields, ...path.match(pattern).slice(1));
  } catch (error) {
    content = error.status === 401 ? keyForm() : empty("This page cannot be shown", problem(error));
  }
  if (turn !== latest) return;
  fill(main, content).removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1, h2")?.textContent} · Orrery`;
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

if (exported) document.querySelector(".top nav").remove();
addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const search = main.querySelector("[type=search]");
  if (event.key !== "/" || !search || event.target.matches("textarea, input:not([type=checkbox])")) return;
  event.preventDefault();
  search.focus();
});
show();
