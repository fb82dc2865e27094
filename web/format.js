const fixed = (number, digits) =>
  number.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const decimal = (number, digits = 3) => fixed(number, digits).replace("-", "−");
export const signed = (number, digits) => (number > 0 ? "+" : "") + decimal(number, digits);
export const count = (number) => fixed(number, 0);
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${fixed(100 * share, 1)}%`;
export const percents = ([low, high]) => `${fixed(100 * low, 1)} to ${percent(high)}`;
export const points = (share) => signed(100 * share, 1);

// Cents, or two significant digits of less than ten.
export const dollars = (usd) =>
  `$${fixed(usd, usd > 0 && usd < 0.1 ? 1 - Math.floor(Math.log10(usd)) : 2)}`;
export const perThousand = (usd) => dollars(1000 * usd);

export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const words = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
export const letter = (index) => String.fromCharCode(65 + index);

export const priceTick = (usd) => `$${Number.isInteger(usd) ? count(usd) : usd.toFixed(12).replace(/(?<=\.\d\d+?)0+$/, "")}`;

export const modelName = (name) => name.replace(/^recorded\//, "");
export const expertNames = (run) => run.experts.map(modelName).join(", ");

export function runName(run) {
  const { command, method, orchestrator, experts } = run;
  if (command === "train") return `train ${method}`;
  const team = experts.length > 2 ? plural(experts.length, "expert") : expertNames(run);
  if (command === "profile") return `profile of ${team}`;
  return [command === "search" && "search over", method || command, orchestrator && `(${orchestrator})`, team && `with ${team}`]
    .filter(Boolean).join(" ");
}
