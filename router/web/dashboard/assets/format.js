const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const seconds = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
const rounded = n => n.toFixed(n < 10 ? 1 : 0).replace(/\.0$/, "");

export const count = n => whole.format(n);
export const short = n => compact.format(n);
export const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;
export const clock = time => seconds.format(new Date(time));
export const since = time => duration(Math.max(0, Date.now() - new Date(time)));

export function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${rounded(bytes / 1000 ** power)} ${["B", "kB", "MB", "GB"][power]}`;
}

export function duration(ms) {
  if (ms < 1) return `${Number(ms.toFixed(2))} ms`;
  const [unit, length] = [["h", 3600e3], ["min", 60e3], ["s", 1e3], ["ms", 1]].find(([, length]) => ms >= length);
  return `${rounded(ms / length)} ${unit}`;
}
