// The page asks for the whole state again and again, and draws the open view from it.

import { get } from "./api.js";
import { $, badge, h, show, toast } from "./dom.js";
import { plural } from "./format.js";
import * as backend from "./backend.js";
import * as changes from "./changes.js";
import * as overview from "./overview.js";
import * as sessions from "./sessions.js";
import * as tools from "./tools.js";

const views = new Map(Object.entries({ overview, tools, sessions, changes }));
const forms = { ...backend.forms, ...tools.forms };
const actions = Object.assign({ close: (_, button) => button.closest("dialog").close() }, backend.actions, ...Array.from(views.values(), view => view.actions));
const pause = 1000;

let state, trouble, timer, round = 0;

const openView = () => views.has(location.hash.slice(1)) ? location.hash.slice(1) : "overview";

function render() {
  const open = openView();
  show("notices", notices(open));
  if (!state) return;
  const counts = { tools: state.tools, sessions: sessions.activeSessions(state).length, changes: state.changes.length };
  show("tabs", [...views.keys()].map(name => h("a", { href: `#${name}`, "aria-current": name === open && "page" },
    name, counts[name] > 0 && badge(counts[name], name === "changes" ? "warn" : ""))));
  show("config", state.config);
  for (const name of views.keys()) $(`view-${name}`).hidden = name !== open;
  views.get(open).render(state);
  backend.render(state);
}

function notices(open) {
  const routers = state?.routers ?? [], held = state?.changes.filter(change => change.held).length;
  const refusals = new Set(routers.map(r => r.config_error).filter(Boolean));
  return [
    trouble && h("p", "notice bad", `This is out of date (${trouble}). If socratic-shell ui has ended, run it again and open the new address.`),
    [...refusals].map(cause => h("p", "notice bad", `An edit of the config was refused, so the last good one stays in force: ${cause}`)),
    routers.filter(r => r.error).map(r => h("p", "notice warn", `Router ${r.pid} is left out: ${r.error}.`)),
    held > 0 && open !== "changes" && h("p", "notice warn", `${plural(held, "changed tool is", "changed tools are")} held back. `, h("a", { href: "#changes" }, "Review")),
  ];
}

async function refresh() {
  const mine = ++round;
  clearTimeout(timer);
  try {
    const [next] = await Promise.all([get("state", { span: overview.span }), backend.loadLog()]);
    await views.get(openView()).load?.(next);
    if (mine !== round) return;
    [state, trouble] = [next, null];
  } catch (error) {
    if (mine !== round) return;
    trouble = error.message;
  }
  if (!document.hidden) timer = setTimeout(refresh, pause);
  render();
}

function update() {
  render();
  refresh();
}

// run carries out what a button or form stands for. What that returns or throws is told to the user.
async function run(act) {
  try {
    const message = await act();
    if (message) toast(message);
  } catch (error) {
    toast(error.message, true);
  }
  update();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (button) run(() => actions[button.dataset.action](button.dataset.value, button));
});
document.addEventListener("submit", async event => {
  const form = event.target, submit = form.querySelector(".primary");
  event.preventDefault();
  submit.disabled = true;
  await run(() => forms[form.id](form));
  submit.disabled = false;
});
document.addEventListener("input", ({ target }) => target.type === "search" && render());
document.addEventListener("visibilitychange", refresh);
addEventListener("hashchange", update);
addEventListener("resize", render);
refresh();
