// Making and updating elements. A string only ever becomes a text node or an attribute's value.

export const $ = id => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = children => children.flat(Infinity).filter(child => child != null && child !== false && child !== "");
const withClass = attributes => typeof attributes === "string" ? { class: attributes || null } : attributes;

// h makes an element from its attributes, or just its class, and its children.
export const h = (tag, attributes, ...children) => fill(document.createElement(tag), withClass(attributes), children);
export const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// show gives an element these children. It touches only what differs, so focus, selection and scrolling stay.
export function show(id, ...children) {
  patchChildren($(id), h("div", {}, children));
}

function patchChildren(old, next) {
  const wanted = [...next.childNodes];
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
  wanted.forEach((node, i) => i < old.childNodes.length ? patch(old.childNodes[i], node) : old.append(node));
}

function patch(old, next) {
  if (old.isEqualNode(next)) return;
  if (old.nodeName !== next.nodeName || !old.attributes) return old.replaceWith(next);
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) old.setAttribute(name, value);
  patchChildren(old, next);
}

// button calls the action of that name with value. See app.js.
export const button = (action, value, attributes, ...children) =>
  h("button", { ...withClass(attributes), "data-action": action, "data-value": value }, children);

export const choices = (action, labels, chosen) =>
  Object.entries(labels).map(([value, label]) => button(action, value, { "aria-pressed": String(value === chosen) }, label));

// table takes columns as [heading, class, cell of a row].
export const table = (columns, rows) => h("table", {},
  h("thead", {}, h("tr", {}, columns.map(([heading, kind]) => h("th", kind, heading)))),
  h("tbody", {}, rows.map(row => h("tr", {}, columns.map(([, kind, cell]) => h("td", kind, present([cell(row)]).length ? cell(row) : h("span", "faint", "–")))))));

export const card = (heading, ...children) => h("article", "card", h("header", {}, heading), children);
export const empty = text => h("p", "empty", text);
export const badge = (text, kind = "") => h("span", `badge ${kind}`, text);
export const stateOf = ({ state }) => h("span", `state ${state}`, state);

// A Pager keeps a long list short until the user asks for more.
export class Pager {
  constructor(action, size) {
    Object.assign(this, { action, size, shown: size });
  }
  reset() { this.shown = this.size; }
  more() { this.shown *= 2; }
  cut(items) { return items.slice(0, this.shown); }
  footer(items) {
    return items.length > this.shown && h("footer", "more", button(this.action, "", {}, `Show more (${items.length - this.shown} left)`));
  }
}

let fading;

export function toast(text, failed = false) {
  const box = $("toast");
  box.textContent = text;
  box.className = failed ? "failed" : "";
  box.hidePopover(); // or it would stay under a dialog that has opened since
  box.showPopover();
  clearTimeout(fading);
  fading = setTimeout(() => box.hidePopover(), failed ? 10000 : 3500);
}
