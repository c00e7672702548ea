import { $, show, svg } from "./dom.js";
import { count, duration, plural, short } from "./format.js";

const height = 150, left = 62, right = 10, top = 10, bottom = 24;

// ceiling returns a round number that is at least value, and whose half is round too.
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 4, 6, 8, 10].find(step => step * unit >= value);
}

const days = new Intl.DateTimeFormat([], { month: "short", day: "numeric", timeZone: "UTC" });
const minutes = new Intl.DateTimeFormat([], { timeStyle: "short", hourCycle: "h23" });
const when = (time, span) => (span === "month" ? days : minutes).format(new Date(time));

// draw makes the axes and the tooltips, and has marks make the rest from the scales.
function draw(id, steps, span, { most, label, describe, marks }) {
  const width = $(id).clientWidth, step = Math.max(width - left - right, 1) / steps.length, limit = ceiling(most);
  const x = i => left + (i + 0.5) * step;
  const y = value => top + (height - top - bottom) * (1 - value / limit);
  const every = steps.length / (width < 420 ? 3 : 6), idle = steps.every(s => !s.calls);
  show(id, svg("svg", { width, height, role: "img", "aria-label": id.replace("-", " ") },
    [0, limit / 2, limit].map(value => [
      svg("line", { class: "grid", x1: left, x2: width - right, y1: y(value), y2: y(value) }),
      !idle && svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, label(value)),
    ]),
    steps.map((s, i) => i % every === Math.floor(every / 2) && svg("text", { x: x(i), y: height - 6, "text-anchor": "middle" }, when(s.time, span))),
    idle ? svg("text", { x: (width + left) / 2, y: y(limit * 0.7), "text-anchor": "middle" }, "No calls in this time") : marks(x, y, step),
    steps.map((s, i) => svg("rect", { class: "hover", x: x(i) - step / 2, y: top, width: step, height: y(0) - top },
      svg("title", {}, `${when(s.time, span)}: ${s.calls ? describe(s) : "no calls"}`)))));
}

export function drawCharts({ steps }, span) {
  draw("calls-chart", steps, span, {
    most: Math.max(2, ...steps.map(s => s.calls)),
    label: short,
    describe: s => `${plural(s.calls, "call")}, ${count(s.errors)} failed`,
    marks: (x, y, step) => steps.map((s, i) => [["calls", s.calls], ["errors", s.errors]].map(([kind, value]) => {
      const tall = Math.max(y(0) - y(value), 2);
      return value > 0 && svg("rect", { class: kind, x: x(i) - step * 0.35, y: y(0) - tall, width: step * 0.7, height: tall, rx: 1.5 });
    })),
  });
  draw("latency-chart", steps, span, {
    most: Math.max(1, ...steps.flatMap(s => [s.p95_ms, s.mean_ms])),
    label: duration,
    describe: s => `mean ${duration(s.mean_ms)}, p95 ${duration(s.p95_ms)}`,
    // A step with no calls breaks the line, and one that stands alone is a dot.
    marks: (x, y) => [["slow", "p95_ms"], ["calls", "mean_ms"]].map(([kind, figure]) => [
      svg("path", { class: kind, d: steps.map((s, i) => s.calls ? `${steps[i - 1]?.calls ? "L" : "M"}${x(i)},${y(s[figure])}` : "").join("") }),
      steps.map((s, i) => s.calls > 0 && !steps[i - 1]?.calls && !steps[i + 1]?.calls && svg("circle", { class: kind, cx: x(i), cy: y(s[figure]), r: 3 })),
    ]),
  });
}
