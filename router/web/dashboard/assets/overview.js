import { drawCharts } from "./charts.js";
import { $, Pager, badge, button, choices, empty, h, show, stateOf, table } from "./dom.js";
import { clock, count, duration, plural, short, since, size } from "./format.js";
import { backendButtons } from "./backend.js";
import { activeSessions } from "./sessions.js";

const spans = { hour: "1 h", day: "24 h", month: "30 d" };
const kinds = {
  all: () => true,
  running: b => b.state === "ready" || b.state === "starting",
  failing: b => b.state === "failed" || b.state === "disabled",
};
const pager = new Pager("moreBackends", 50);
const liveRows = 14;

export let span = "hour";
let kind = "all";

export const actions = {
  span(value) { span = value; },
  kind(value) { kind = value; pager.reset(); },
  moreBackends() { pager.more(); },
};

export function render(state) {
  show("spans", choices("span", spans, span));
  show("figures", figures(state));
  drawCharts(state.usage, span);
  backends(state);
  live(state);
}

const sum = numbers => numbers.reduce((a, b) => a + b, 0);

function figures(state) {
  const figure = (label, value, note) => h("article", "card figure", h("h2", {}, label), h("strong", {}, value), h("span", "dim", note));
  const { calls, errors, mean_ms, p95_ms } = state.usage.total;
  const failing = state.backends.filter(kinds.failing).length, memory = sum(state.backends.map(b => b.memory));
  return [
    figure("Backends running", [count(state.backends.filter(kinds.running).length), h("small", {}, ` of ${count(state.backends.length)}`)],
      failing ? h("span", "bad", `${failing} failing`) : "none failing"),
    figure("Sessions", count(activeSessions(state).length), memory ? `backends take ${size(memory)}` : "no process runs"),
    figure(`Calls in ${spans[span]}`, count(calls), errors ? `${count(errors)} failed (${(100 * errors / calls).toFixed(1)}%)` : "none failed"),
    figure("Mean latency", calls ? duration(mean_ms) : "–", calls ? `p95 ${duration(p95_ms)}` : "no calls"),
    figure("Tools", count(state.tools), `about ${short(sum(Object.values(state.tokens)))} tokens${state.search ? ", behind search" : ""}`),
  ];
}

function backends(state) {
  const labels = Object.fromEntries(Object.entries(kinds).map(([name, fits]) => [name, `${name} ${state.backends.filter(fits).length}`]));
  show("kinds", choices("kind", labels, kind));

  const wanted = $("backend-filter").value.trim().toLowerCase();
  const rows = state.backends.filter(b => kinds[kind](b) && b.name.toLowerCase().includes(wanted));
  const usage = new Map(state.usage.backends.map(u => [u.backend, u])), tokens = new Map(Object.entries(state.tokens));
  const used = (figure, format) => b => usage.get(b.name)?.[figure] > 0 && format(usage.get(b.name)[figure]);
  show("backends", rows.length === 0 ? empty("No backend fits.") : table([
    ["Name", "name", b => [
      button("showBackend", b.name, "link", b.name),
      b.remote && badge("remote"),
      b.share && b.share !== "session" && badge("shared", "accent"),
      b.pinned && badge("pinned"),
      b.pids?.length > 1 && badge(`×${b.pids.length}`, "warn"),
      !b.configured && badge("other config"),
    ]],
    ["State", "", stateOf],
    ["Tools", "number", b => b.tools > 0 && count(b.tools)],
    ["Tokens", "number", b => tokens.has(b.name) && short(tokens.get(b.name))],
    ["Memory", "number", b => b.memory > 0 && size(b.memory)],
    ["Calls", "number", used("calls", count)],
    ["Errors", "number", used("errors", n => h("span", "bad", count(n)))],
    ["Mean", "number", used("mean_ms", duration)],
    ["", "buttons", backendButtons],
  ], pager.cut(rows)), pager.footer(rows));
}

function live(state) {
  const row = (mark, name, note, figure) =>
    h("li", {}, h("span", `state ${mark}`), h("span", { class: "mono clip", title: name }, name), h("span", "number", figure), h("span", "dim", note));
  const open = state.sessions.flatMap(s => s.open_calls ?? []).slice(0, liveRows)
    .map(call => row("starting", call.tool ?? `${call.backend} ${call.method}`, "running", since(call.began)));
  const ended = (state.usage.recent ?? []).slice(0, liveRows - open.length).map(call => row(call.errors ? "failed" : "ready", call.tool, [
    clock(call.time), call.calls > 1 && plural(call.calls, "call"), size(call.bytes), call.errors && (call.calls > 1 ? `${count(call.errors)} failed` : "failed"),
  ].filter(Boolean).join(" · "), duration(call.mean_ms)));
  show("live", open, ended, open.length + ended.length === 0 && h("li", "empty", "Calls of every session show here."));
}
