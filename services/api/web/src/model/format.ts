import type { Covered } from "../api/types";

const grouped = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const dayOfYear = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const number = (value: number) => grouped.format(value);
export const compact = (value: number) => short.format(value);
export const count = (value: number, noun: string, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;
export const time = (unix: number) => clock.format(unix * 1000);
export const day = (unix: number) => dayOfYear.format(unix * 1000);
export const date = (unix: number) => calendar.format(unix * 1000);

/** Rounded down, so that 100% means all. */
export const percent = ({ covered, total }: Covered) =>
  total ? `${Math.floor((1000 * covered) / total) / 10}%` : "–";

export function duration(seconds: number) {
  if (seconds < 0.9995) return `${Math.max(0, Math.round(seconds * 1000))} ms`;
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  const [large, small, units] =
    whole < 3600
      ? [Math.floor(whole / 60), whole % 60, ["min", "s"] as const]
      : [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, ["h", "min"] as const];
  return `${large} ${units[0]}${small ? ` ${small} ${units[1]}` : ""}`;
}

export const repoName = (url: string) => /([^/:]+?)(\.git)?\/*$/.exec(url)?.[1] ?? url;

export function sentence(text: string) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
}

/** Spells out control and direction characters, with which text can look other than it is. */
export const visible = (text: string) =>
  text.replace(
    /(?!\t|\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (it) => `‹U+${(it.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}›`,
  );

export const shellWord = (text: string) =>
  /^[\w/.@%+=:,-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
