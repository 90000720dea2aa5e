// Builds elements. A string child only ever becomes a text node.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const address = (page, query) => `${page}?${new URLSearchParams(query)}`;
export const link = (page, query, text) => html("a", { href: `#${address(page, query)}` }, text);
export const badge = (word) => html("span", { class: "badge", "data-word": word }, word);
export const when = (time) => new Date(time * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const dollars = (cost) => `$${cost.toFixed(4)}`;

export function table(heads, rows) {
  const row = (tag) => (cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, html("thead", {}, row("th")(heads)), html("tbody", {}, rows.map(row("td"))));
}

export async function ask(page, query = {}) {
  const reply = await fetch(address(page, query));
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

export const fault = (error) => html("p", { class: "fault", role: "alert" }, error.message);
