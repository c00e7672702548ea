import { post } from "./api.js";
import { Pager, badge, button, card, empty, h, show } from "./dom.js";
import { plural } from "./format.js";

const pager = new Pager("moreChanges", 50);

export const actions = {
  // The button itself holds the ids, so that what is approved is what stood beside it.
  approve: value => post("approve", JSON.parse(value)),
  moreChanges() { pager.more(); },
};

// parts returns a changed line's common start, the rest, and its common end with the line that it replaces.
function parts(line, other) {
  let start = 1, end = 0;
  while (start < line.length && line[start] === other[start]) start++;
  while (end < Math.min(line.length, other.length) - start && line.at(-1 - end) === other.at(-1 - end)) end++;
  return [line.slice(0, start), h("mark", {}, line.slice(start, line.length - end)), line.slice(line.length - end)];
}

function diff(text) {
  const lines = text.trimEnd().split("\n"), kinds = { "+": "added", "-": "removed", "@": "faint" };
  const isPair = i => lines[i]?.[0] === "-" && lines[i + 1]?.[0] === "+" && lines[i - 1]?.[0] !== "-";
  return h("pre", "diff", lines.map((line, i) =>
    h("div", kinds[line[0]] ?? "", isPair(i) ? parts(line, lines[i + 1]) : isPair(i - 1) ? parts(line, lines[i - 1]) : line)));
}

export function render(state) {
  show("view-changes",
    [...Map.groupBy(pager.cut(state.changes), change => change.backend)].map(([backend, changes]) => card(
      [
        h("h2", {}, backend),
        changes[0].held ? badge("held back until approved", "warn") : badge("not pinned, so already in use"),
        button("approve", JSON.stringify({ backend, ids: changes.map(change => change.id) }), "primary end", `Approve ${plural(changes.length, "tool")}`),
      ],
      changes.map(change => [h("h3", "name mono", change.tool, badge(change.new ? "new" : "changed")), diff(change.diff)]))),
    pager.footer(state.changes),
    state.changes.length === 0 && h("article", "card", empty("No tool has changed since you first saw it, or last approved it.")));
}
