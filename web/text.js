// Text as models write it: LaTeX, and the commonest Markdown. Links and images stay text.
import { html } from "./dom.js";
import { formula } from "./latex.js";

// No alternative scans past another of its own openers, so the time is linear in the text.
const markup = new RegExp([
  /```.{0,30}\n(?<block>(?:(?!```)[^]){1,20000})```\n?/,
  /`(?<code>[^`\n]{1,500})`/,
  /\$\$(?<dollars>[^$]{1,4000})\$\$\s*/,
  /\\\[(?<brackets>(?:(?!\\\[)[^]){1,4000}?)\\\]\s*/,
  /(?<environment>\\begin\{(?<name>align\*?|equation\*?)\}(?:(?!\\begin\{[ae])[^]){1,4000}?\\end\{\k<name>\})\s*/,
  /\\\((?<parentheses>(?:(?!\\\()[^]){1,2000}?)\\\)/,
  // Prices and references are no formula: "$5 or $6", "$r1.mass/$r2.mass".
  /(?<!\\)\$(?!r\d+\.[a-z])(?<dollar>(?:[^$\n\\]|\\.){1,1000})\$(?!\d)(?<!\s\$(?=[\w\\]))/,
  /(?<boxed>\\boxed\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}){1,500}\})/,
  /(?<![\w)\]|])\*\*(?<strong>[^\s*][^*\n]{0,500})\*\*/,
  /^#{1,6} (?<title>.{1,200})$/,
].map((pattern) => pattern.source).join("|"), "gm");

function marked({ groups, 0: whole }) {
  const { block, code, strong, title } = groups;
  if (block) return html("pre", block);
  if (code) return html("code", code);
  if (strong ?? title) return html("strong", parts(strong ?? title));
  const display = groups.dollars ?? groups.brackets ?? groups.environment;
  const source = display ?? groups.parentheses ?? groups.dollar ?? groups.boxed;
  return formula(source, { display: Boolean(display), fallback: whole });
}

function parts(text) {
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(markup)) {
    const node = marked(match);
    const before = text.slice(end, match.index);
    nodes.push(node.matches("pre, [display]") ? before.trimEnd() : before, node);
    end = match.index + match[0].length;
  }
  return [...nodes, text.slice(end)];
}

export const prose = (text) => text && html("div.prose", parts(text.trim()));
export const inlineProse = (text) => text && html("span.prose", parts(text));

// An answer may be bare LaTeX, with no marks around it.
export function answerText(text) {
  const isBare = /\\[a-zA-Z]|\^/.test(text) && !/\$|\\[([]|^[{[]"|(?<![\\\w{])[a-z]{3,} /.test(text);
  return isBare && text.length < 2000 ? html("span.prose", formula(text)) : inlineProse(text);
}
