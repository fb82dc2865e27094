// The server's routes or, in an exported page, their answers inlined under the same names.

export const pageSize = 50;

function inlined(route) {
  const element = document.getElementById(`api/${route}`);
  return element && JSON.parse(element.textContent);
}

// The id of the run that this page was exported from, or null.
export const exported = inlined("exported");

// The key lasts as long as the tab.
export const rememberKey = (key) => sessionStorage.setItem("key", key);
export const knownKey = () => sessionStorage.getItem("key");

export const queryString = (fields) =>
  `${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`.replace(/^./, "?$&");

export async function request(path, options = {}) {
  const headers = { ...options.headers };
  if (knownKey()) headers.Authorization = `Bearer ${knownKey()}`;
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    if (options.signal?.aborted) throw error;
    throw new Error("the server does not answer. Is orrery serve still running?");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  const error = new Error(body?.error?.message ?? `the server answered ${response.status}`);
  throw Object.assign(error, { status: response.status });
}

function inlinedPage(lines, { outcome, discipline, text = "", skip = 0 }) {
  const items = lines.filter(
    (line) =>
      (!outcome || line.outcome === outcome) &&
      (!discipline || line.discipline === discipline) &&
      `${line.id} ${line.answer} ${line.question}`.toLowerCase().includes(text.toLowerCase()),
  );
  return { total: items.length, items: items.slice(+skip, +skip + pageSize) };
}

export async function get(route, fields = {}) {
  if (!exported) return (await request(`api/${route}${queryString(fields)}`)).json();
  const answer = inlined(route);
  if (!answer) throw new Error("this file does not hold that page");
  return Array.isArray(answer) ? inlinedPage(answer, fields) : answer;
}

export const dataUrl = (blob) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });

// An <img> cannot send the key, so its bytes are fetched.
export async function pictureUrl(hash) {
  const route = `blobs/${encodeURIComponent(hash)}`;
  return exported ? get(route) : dataUrl(await (await request(`api/${route}`)).blob());
}

// The chunks of a streamed chat completion. An error among them is thrown.
export async function* chat(body, signal) {
  const response = await request("v1/chat/completions", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...body, stream: true }),
    signal,
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read();
    if (done) throw new Error("the connection ended before the answer came");
    const events = (rest + value).split("\n\n");
    rest = events.pop();
    for (const event of events.filter((text) => text.startsWith("data: "))) {
      if (event === "data: [DONE]") return;
      const chunk = JSON.parse(event.slice("data: ".length));
      if (chunk.error) throw new Error(chunk.error.message);
      yield chunk;
    }
  }
}
