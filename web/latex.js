// The LaTeX of science answers as MathML Core. What it does not know, it shows as source text, so
// that no formula is ever shown with a part missing.
import { html, math } from "./dom.js";
import * as symbols from "./symbols.js";

const deepest = 40;
const token = /\s*(\\[a-zA-Z]+|\\[^]|\d+(?:\.\d+)?|\.\d+|[^])/uy;
const styleOnly = /^\\(displaystyle|textstyle|limits|nolimits|nonumber|[bB]igg?[lr]?)$/;

const row = (nodes) => (nodes.length === 1 ? nodes[0] : math("mrow", nodes));
const upright = (text) => math("mi", { mathvariant: "normal" }, text);
const space = (em) => math("mspace", { width: `${em}em` });
const rigid = (text) => math("mo", { stretchy: "false" }, text);
const fenced = (open, nodes, close) =>
  math("mrow", open !== "." && math("mo", open), nodes, close !== "." && math("mo", close));

// Changes each letter in `node`.
function restyled(node, change) {
  for (const letter of math("mrow", node).querySelectorAll("mi, mn")) change(letter);
  return node;
}
const roman = (node) => restyled(node, (letter) => letter.setAttribute("mathvariant", "normal"));
const bold = (node) => restyled(node, (letter) => letter.classList.add("bold"));

// Unicode's mathematical capitals begin at `first`, but for those that it had before.
const alphabet = (first, earlier) => (parser) =>
  restyled(parser.argument(), (letter) => {
    letter.textContent = letter.textContent.replace(/[A-Z]/g, (capital) =>
      [...earlier].find((own) => own.normalize("NFKC") === capital) ??
      String.fromCodePoint(first + capital.charCodeAt(0) - 65));
  });

// mhchem's formulas, charges and arrows in LaTeX.
const chemistry = (source) =>
  source
    .replaceAll("<=>", "\\rightleftharpoons ")
    .replaceAll("<->", "\\leftrightarrow ")
    .replaceAll("->", "\\to ")
    .replace(/\^(\d*[+-]|\d+)/g, "^{$1}")
    .replace(/(?<=[A-Za-z)\]])\d+(\.\d+(?!\d*H2O))?/g, "_{$&}")
    .replace(/(?<=[A-Za-z)\]}])[+-](?=\s|$|\()/g, "^{$&}");

// Each reads its arguments from the parser.
const commands = new Map([
  ["frac dfrac tfrac cfrac", (p) => math("mfrac", p.argument(), p.argument())],
  ["binom", (p) => fenced("(", math("mfrac", { linethickness: 0 }, p.argument(), p.argument()), ")")],
  ["sqrt", (p) => {
    const index = p.take("[") && row(p.until("]"));
    return math(index ? "mroot" : "msqrt", p.argument(), index);
  }],
  ["text textrm textit textnormal mbox", (p) => p.text()],
  ["textbf", (p) => math("mrow.bold", p.text())],
  ["mathrm mathsf si unit", (p) => roman(p.argument())],
  ["operatorname", (p) => math("mrow", roman(p.argument()), space(0.17))],
  ["SI qty", (p) => math("mrow", roman(p.argument()), space(0.17), roman(p.argument()))],
  ["mathit", (p) => p.argument()],
  ["mathbf", (p) => bold(roman(p.argument()))],
  ["boldsymbol bm", (p) => bold(p.argument())],
  ["mathbb", alphabet(0x1d538, "ℂℍℕℙℚℝℤ")],
  ["mathcal mathscr", alphabet(0x1d49c, "ℬℰℱℋℐℒℳℛ")],
  ["ce", (p) => roman(p.nested(chemistry(p.verbatim())))],
  ["boxed", (p) => math("mrow.boxed", p.argument())],
  ["overline", (p) => math("mrow.overline", p.argument())],
  ["underline", (p) => math("mrow.underline", p.argument())],
  ["overset stackrel", (p) => math("mover", [p.argument(), p.argument()].reverse())],
  ["underset", (p) => math("munder", [p.argument(), p.argument()].reverse())],
  ["xrightarrow", (p) => math("mover", math("mo", "⟶"), p.argument())],
  ["ket", (p) => fenced("|", p.argument(), "⟩")],
  ["bra", (p) => fenced("⟨", p.argument(), "|")],
  ["left", (p) => fenced(p.fence(), p.until("\\right"), p.fence())],
  ["begin", (p) => p.environment()],
].flatMap(([names, read]) => names.split(" ").map((name) => [name, read])));

class Parser {
  constructor(source, depth = 0) {
    Object.assign(this, { source: source.trimEnd(), depth, at: 0 });
  }

  // "" at the end.
  peek() {
    token.lastIndex = this.at;
    return token.exec(this.source)?.[1] ?? "";
  }

  next(text = this.peek()) {
    this.at = this.source.indexOf(text, this.at) + text.length;
    return text;
  }

  take(text) {
    return this.peek() === text && Boolean(this.next());
  }

  // The terms before any of `ends`.
  before(...ends) {
    const nodes = [];
    while (!ends.includes(this.peek())) {
      if (styleOnly.test(this.peek())) this.next();
      else if (this.take("\\rm")) nodes.push(roman(row(this.before(...ends))));
      else nodes.push(this.term(nodes.at(-1)));
    }
    return nodes;
  }

  until(end) {
    const nodes = this.before(end);
    this.next();
    return nodes;
  }

  term(previous) {
    const hasLimits = symbols.bigOperators.has(this.peek().slice(1));
    const isFunction = symbols.functions.has(this.peek().slice(1));
    const base = /^[_^]$/.test(this.peek()) ? math("mrow") : this.atom();
    // A sign after a relation or an opening fence stays close to its number.
    if (/^[−+±]$/.test(base.textContent) && previous?.localName === "mo" && !/[)\]}|⟩!]/.test(previous.textContent))
      base.setAttribute("form", "prefix");
    let below, above;
    for (;;) {
      if (!below && this.take("_")) below = this.argument();
      else if (!above && this.take("^")) above = this.argument();
      else if (!this.take("\\limits")) break;
    }
    const [under, over, both] = hasLimits ? ["munder", "mover", "munderover"] : ["msub", "msup", "msubsup"];
    const node = below || above ? math(below && above ? both : below ? under : over, base, below, above) : base;
    if (!isFunction) return node;
    const isClose = /^(\(|\\left)$/.test(this.peek());
    return math("mrow", previous && previous.localName !== "mo" && space(0.17), node, !isClose && space(0.17));
  }

  // As in TeX, x^23 raises only the 2.
  argument() {
    return /^\d/.test(this.peek()) ? math("mn", this.next(this.peek()[0])) : this.atom();
  }

  atom() {
    if (++this.depth > deepest) throw new SyntaxError("nested too deeply");
    const node = this.meaning(this.next());
    --this.depth;
    return node;
  }

  meaning(text) {
    if (/^[}&$_^]?$/.test(text)) throw new SyntaxError(`unexpected ${text || "end"}`);
    if (text === "{") return math("mrow", this.until("}"));
    if (text.startsWith("\\")) return this.command(text.slice(1));
    if (/\d/.test(text)) return math("mn", text);
    if (/\p{L}/u.test(text)) return math("mi", text);
    if (text === "~") return space(0.25);
    if (/['/.%°]/.test(text)) return upright(text === "'" ? "′" : text);
    // The comma of 1,000 has no space after it.
    if (text === "," && /^\d,\d{3}(?!\d)/.test(this.source.substr(this.at - 2, 6))) return math("mn", text);
    if (text === "|") return upright(text);
    return rigid(text === "-" ? "−" : text);
  }

  command(name) {
    const meanings = [
      [commands, (read) => read(this)],
      [symbols.letters, (text) => math("mi", text)],
      [symbols.uprightLetters, upright],
      [symbols.operators, rigid],
      [symbols.fences, rigid],
      [symbols.bigOperators, (text) => math("mo", { movablelimits: "true", rspace: "0.17em", lspace: "0" }, text)],
      [symbols.accents, (mark) => math("mover", { accent: "true" }, this.argument(), math("mo.accent", { stretchy: "false" }, mark))],
      [symbols.spaces, space],
    ];
    for (const [table, make] of meanings) if (table.has(name)) return make(table.get(name));
    if (symbols.functions.has(name)) return upright(name === "bmod" ? "mod" : name);
    throw new SyntaxError(`unknown command ${name}`);
  }

  fence() {
    const text = this.next(/^\.\d/.test(this.peek()) ? "." : this.peek());
    const fence = text.length === 1 ? text : symbols.fences.get(text.slice(1));
    if (!fence) throw new SyntaxError(`${text} is no fence`);
    return fence;
  }

  // The source between a pair of braces.
  verbatim() {
    if (!this.take("{")) throw new SyntaxError("a brace is missing");
    const start = this.at;
    for (let open = 1; open > 0; ) {
      const text = this.next();
      if (!text) throw new SyntaxError("a brace is not closed");
      open += (text === "{") - (text === "}");
    }
    return this.source.slice(start, this.at - 1);
  }

  nested(source) {
    return row(new Parser(source, this.depth).until(""));
  }

  text() {
    return row(this.verbatim().split("$").map((part, index) => {
      if (index % 2) return this.nested(part);
      const text = part.replace(/\\([%&#_])/g, "$1").replace(/\\[ ,;]|[~\s]/g, "\u00a0");
      return text.includes("\\") ? roman(this.nested(part.replaceAll(" ", "~"))) : math("mtext", text);
    }));
  }

  environment() {
    const name = this.verbatim();
    const fences = symbols.environments.get(name);
    if (!fences) throw new SyntaxError(`unknown environment ${name}`);
    if (name === "array") this.verbatim();
    const rows = [];
    do {
      const cells = [];
      this.at += /^\[[\d.]+(pt|em|ex|mm)\]|^/.exec(this.source.slice(this.at, this.at + 12))[0].length; // a row's spacing
      do cells.push(math("mtd", this.before("&", "\\\\", "\\end")));
      while (this.take("&"));
      rows.push(math("mtr", cells));
    } while (this.take("\\\\") && this.peek() !== "\\end");
    this.next();
    if (this.verbatim() !== name) throw new SyntaxError(`${name} is not closed`);
    const kind = /^(align|split)/.test(name) ? "aligned" : name === "cases" ? "cases" : null;
    return fenced(fences[0], math("mtable", { class: kind, displaystyle: `${kind === "aligned"}` }, rows), fences[1]);
  }
}

export function formula(source, { display = false, fallback = source } = {}) {
  try {
    return math("math", { display: display && "block" }, new Parser(source).until(""));
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
    return html("code", fallback);
  }
}
