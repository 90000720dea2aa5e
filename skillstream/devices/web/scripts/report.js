// Each world's line to Python. The binding is taken off the global object, so that the page cannot speak on it.

const binding = globalThis.skillstreamReport;
const { stringify } = JSON;
delete globalThis.skillstreamReport;

// Values are primitives, written one by one: some libraries give arrays a `toJSON`.
function report(...values) {
  let text = "";
  for (let at = 0; at < values.length; at++) text += (at ? "," : "") + stringify(values[at]);
  binding?.(`[${text}]`);
}
