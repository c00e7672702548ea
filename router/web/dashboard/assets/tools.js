import { get, post } from "./api.js";
import { $, Pager, badge, button, choices, empty, h, show, svg, table } from "./dom.js";
import { count, duration, plural } from "./format.js";

const orders = { tokens: "by cost", calls: "by use", name: "by name" };
const pager = new Pager("moreTools", 100);

let tools = [], loaded, order = "tokens", onlyOf, tried, calling;

export const actions = {
  order(value) { order = value; sort(); },
  moreTools() { pager.more(); },
  toolsOf(backend) {
    onlyOf = backend;
    $("backend-dialog").close();
    location.hash = "tools";
  },
  async showTool(name) {
    const { description, schema: text } = await get("tool", { name }), schema = JSON.parse(text || "{}");
    const parameters = Object.entries(schema.properties ?? {})
      .map(([name, about]) => ({ name, about: about ?? {}, required: Array.isArray(schema.required) && schema.required.includes(name) }));
    tried = name;
    show("tool-name", name);
    show("tool-detail", description && h("p", "prose", description), parameters.length > 0 && h("div", "card wide", table([
      ["Argument", "name mono", p => [p.name, p.required && badge("required", "accent")]],
      ["Type", "dim", p => p.about.type && String(p.about.type)],
      ["About", "prose", p => [p.about.description && String(p.about.description), p.about.enum && h("div", "mono dim", JSON.stringify(p.about.enum))]],
    ], parameters)));
    $("arguments").value = JSON.stringify(Object.fromEntries(parameters.filter(p => p.required).map(p => [p.name, example(p.about)])), null, 2);
    show("call-note", "This really runs the tool.");
    $("result").hidden = true;
    $("tool-dialog").showModal();
  },
};

const example = about => about.default ?? about.enum?.[0] ?? { number: 0, integer: 0, boolean: false, array: [], object: {} }[about.type] ?? "";

export const forms = {
  async try() {
    const began = performance.now(), { signal } = calling = new AbortController();
    show("call-note", "Calling; closing this cancels the call.");
    const { text, failed } = await post("call", { tool: tried, arguments: $("arguments").value.trim() || "{}" }, signal)
      .catch(error => ({ text: error.message, failed: true }));
    if (signal.aborted) return;
    show("call-note", h("span", failed ? "bad" : "", `${failed ? "Failed" : "Answered"} in ${duration(performance.now() - began)}.`));
    show("result", text);
    $("result").hidden = false;
  },
};

$("tool-dialog").addEventListener("close", () => calling?.abort());

function sort() {
  tools.sort((a, b) => (order !== "name" && b[order] - a[order]) || (a.name < b.name ? -1 : 1));
}

// load fetches the tools when the list has changed, and twice a minute for their counts.
export async function load(state) {
  const version = `${state.list} ${Math.floor(Date.now() / 30e3)}`;
  if (version === loaded) return;
  tools = (await get("tools")).map(tool => ({ ...tool, text: `${tool.name} ${tool.backend} ${tool.summary}`.toLowerCase() }));
  loaded = version;
  sort();
}

export function render() {
  const wanted = $("tool-filter").value.toLowerCase().split(/\s+/);
  const rows = tools.filter(tool => (!onlyOf || tool.backend === onlyOf) && wanted.every(word => tool.text.includes(word)));
  const most = rows.reduce((most, tool) => Math.max(most, tool.tokens), 1), total = rows.reduce((total, tool) => total + tool.tokens, 0);
  show("orders", choices("order", orders, order));
  show("tool-count", `${plural(rows.length, "tool")}, about ${count(total)} tokens `, onlyOf && button("toolsOf", "", "quiet", `of ${onlyOf} ×`));
  show("tools", rows.length === 0 ? empty(loaded ? "No tool fits." : "Loading…") : table([
    ["Name", "name", tool => [button("showTool", tool.name, "link mono", tool.name), tool.read_only && badge("read-only")]],
    ["Description", "fill dim", tool => tool.summary],
    ["Calls in 30 d", "number", tool => tool.calls > 0 && count(tool.calls)],
    ["Tokens", "number", tool => [count(tool.tokens), svg("svg", { class: "bar", width: 80, height: 6 },
      svg("rect", { class: "calls", width: Math.max(2, 80 * tool.tokens / most), height: 6, rx: 3 }))]],
    ["", "buttons", tool => button("showTool", tool.name, { class: "quiet", "aria-label": `Try ${tool.name}` }, "Try")],
  ], pager.cut(rows)), pager.footer(rows));
}
