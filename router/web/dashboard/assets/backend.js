// One backend: its buttons, its drawer, and the form that adds one.

import { get, post } from "./api.js";
import { $, button, h, show, stateOf, toast } from "./dom.js";
import { plural } from "./format.js";
import { runsTable } from "./sessions.js";

let shown;

export const actions = {
  restart: backend => post("restart", { backend }),
  enable: backend => post("enable", { backend, enabled: true }),
  disable: backend => post("enable", { backend, enabled: false }),
  showAdd() { $("add-dialog").showModal(); },
  showBackend(name) {
    shown = name;
    show("log");
    $("backend-dialog").showModal();
  },
};

export function backendButtons(b) {
  const on = b.state !== "off";
  return [
    button("restart", b.name, { class: "quiet", disabled: ["off", "stopped", "disabled"].includes(b.state), "aria-label": `Restart ${b.name}` }, "Restart"),
    button(on ? "disable" : "enable", b.name, { class: "switch", role: "switch", "aria-checked": String(on), "aria-label": `Use ${b.name}`, disabled: !b.configured }),
  ];
}

export function render(state) {
  if (!$("backend-dialog").open) return;
  const b = state.backends.find(b => b.name === shown);
  const runs = state.sessions.flatMap(session => session.backends.filter(run => run.name === shown).map(run => ({ ...run, session })));
  show("backend-name", shown);
  show("backend-detail", b && [
    h("div", "row", stateOf(b), b.tools > 0 && button("toolsOf", b.name, "link", plural(b.tools, "tool")), h("span", "buttons end", backendButtons(b))),
    b.error && h("pre", "notice bad", b.error),
    runs.length > 0 && h("div", "card wide", runsTable("Session", run => run.session.client, runs)),
  ]);
}

export async function loadLog() {
  if (!$("backend-dialog").open) return;
  const backend = shown, text = await get("log", { backend }), log = $("log");
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 30;
  if (backend !== shown) return;
  show("log", text || "Nothing has been logged.");
  if (atEnd) log.scrollTop = log.scrollHeight;
}

// words splits a command at the spaces outside quotes. No shell sees it.
const words = command => (command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map(word => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));

export const forms = {
  async add(form) {
    const command = words($("add-command").value), name = $("add-name").value.trim();
    const settings = $("add-settings").value.split("\n").map(line => line.trim()).filter(Boolean);
    try {
      toast(await post("add", { name, words: command, [command[0]?.includes("://") ? "headers" : "env"]: settings }));
      form.reset();
      show("add-error");
      $("add-dialog").close();
      actions.showBackend(name);
    } catch (error) {
      show("add-error", error.message);
    }
  },
};
