const NUMBER = new Intl.NumberFormat(undefined, { maximumFractionDigits: 6 });
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const MOMENT = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "medium",
  hourCycle: "h23",
});

export const number = (value: number) => NUMBER.format(value);

export const counted = (count: number, noun: string) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const day = (time: string | number) => DAY.format(new Date(time));

export const timeOfDay = (time: string | number) => TIME.format(new Date(time));

/** What is not a time, as in an address that was typed, is left as it is. */
export function moment(time: string | number) {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? String(time) : MOMENT.format(date);
}

/** The time of day, with the date unless that is today. */
export function shortMoment(time: string | number) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return String(time);
  return date.toDateString() === new Date().toDateString()
    ? timeOfDay(time)
    : `${day(time)} ${timeOfDay(time)}`;
}

/** In its largest unit, and with `precise` in the next one too. */
export function duration(milliseconds: number, precise: boolean) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const parts = [
    [Math.floor(seconds / 86_400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"],
    [seconds % 60, "s"],
  ] as const;
  const first = seconds === 0 ? 3 : parts.findIndex(([count]) => count > 0);
  return parts
    .slice(first, first + (precise ? 2 : 1))
    .filter(([count], at) => at === 0 || count > 0)
    .map((part) => part.join(" "))
    .join(" ");
}

/** "limit_exceeded" becomes "Limit exceeded". */
export const sentence = (word: string) =>
  word.charAt(0).toUpperCase() + word.slice(1).replaceAll(/[_-]/g, " ");

/** A file's name, or FILE:LINE, less its folders. */
export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

export const commaSeparated = (text: string) =>
  text
    .split(",")
    .map((each) => each.trim())
    .filter(Boolean);
