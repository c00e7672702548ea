import { Pager, badge, button, card, empty, h, show, stateOf, table } from "./dom.js";
import { count, duration, since, size } from "./format.js";

const pager = new Pager("moreSessions", 20);

export const actions = { moreSessions() { pager.more(); } };

// The page's own session counts only once it has started something.
export const activeSessions = state => state.sessions.filter(s => s.kind !== "ui" || s.backends.length > 0);

const backendLink = name => button("showBackend", name, "link", name);

// runsTable shows backends as single sessions see them.
export const runsTable = (heading, label, runs) => table([
  [heading, "name", label],
  ["State", "", stateOf],
  ["PID", "number", run => run.pid],
  ["Memory", "number", run => run.memory > 0 && size(run.memory)],
  ["Calls", "number", run => count(run.calls)],
  ["Errors", "number", run => run.errors > 0 && h("span", "bad", count(run.errors))],
  ["Mean", "number", run => run.calls > 0 && duration(run.latency_ms)],
  ["Breaker", "number", run => h("span", run.breaker === "closed" ? "dim" : "bad", run.breaker)],
], runs);

export function render(state) {
  const sessions = activeSessions(state);
  show("view-sessions",
    state.shared.length > 0 && card(h("h2", {}, "Shared"), h("div", "wide", table([
      ["Backend", "name", s => [backendLink(s.backend), badge(s.share, "accent")]],
      ["State", "", stateOf],
      ["PID", "number", s => s.pid],
      ["Memory", "number", s => s.memory > 0 && size(s.memory)],
      ["Used by", "prose", s => s.users.map(user => badge(`${user.client ?? "a command"} · ${user.pid}`))],
    ], state.shared))),
    state.duplicates.length > 0 && card(h("h2", {}, "Running several times over"), h("div", "wide", table([
      ["Backend", "name", d => backendLink(d.backend)],
      ["Processes", "number", d => d.processes],
      ["Memory", "number", d => d.memory > 0 && size(d.memory)],
      ["Advice", "prose dim", d => d.advice],
    ], state.duplicates))),
    pager.cut(sessions).map(s => card(
      [h("h2", {}, s.client), s.profile && badge(s.profile), h("span", "path", s.dir), h("span", "dim end", `router ${s.pid} · for ${since(s.began)}`)],
      s.backends.length > 0 ? h("div", "wide", runsTable("Backend", run => backendLink(run.name), s.backends)) : empty("It has started no backend."))),
    pager.footer(sessions),
    sessions.length === 0 && h("article", "card", empty("No session is running. One shows here as soon as an AI tool connects.")));
}
