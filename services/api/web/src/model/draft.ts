/** The form for a new task, and the request that it stands for. No I/O. */
import type { Job, Settings, TaskRequest } from "../api/types";

export interface Draft {
  urls: string;
  total: string;
  totalUnlimited: boolean;
  round: string;
  roundUnlimited: boolean;
  cap: string;
  maxLength: string;
  ref: string;
  subdir: string;
  targets: string;
  harnesses: string;
  fuzzTime: string;
  reportOnly: boolean;
}

export type Problems = Partial<Record<keyof Draft | "form", string>>;

/** Options that sit behind "More options". */
export const FOLDED = ["ref", "subdir", "targets", "harnesses", "fuzzTime", "reportOnly"] as const;

const UNITS = [
  [/^(s|secs?|seconds?)$/, 1],
  [/^(m|mins?|minutes?)$/, 60],
  [/^(h|hrs?|hours?)$/, 3600],
] as const;
const AMOUNT = /(\d+(?:[.,]\d{1,2})?)\s*([a-z]+)\s*/g;
export const A_TIME = "Give a time such as 90s, 15m or 2h.";

/** NaN for what is no time. */
export function seconds(text: string) {
  const clean = text
    .trim()
    .toLowerCase()
    .replace(/^[\d.,]+$/, "$&s");
  if (!clean || clean.replace(AMOUNT, "")) return NaN;
  const parts = [...clean.matchAll(AMOUNT)].map(
    ([, amount = "", unit = ""]) =>
      Number(amount.replace(",", ".")) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? NaN),
  );
  return Math.round(parts.reduce((a, b) => a + b));
}

function timeText(value: number) {
  if (value > 0 && value % 3600 === 0) return `${value / 3600}h`;
  return value > 0 && value % 60 === 0 ? `${value / 60}m` : `${value}s`;
}

export const blankDraft = (settings?: Settings): Draft => ({
  urls: "",
  total: settings?.fuzz_time_budget ? timeText(settings.fuzz_time_budget) : "",
  totalUnlimited: settings?.fuzz_time_budget === 0,
  round: "",
  roundUnlimited: false,
  cap: settings ? timeText(settings.sherpa_run_unlimited_round_budget_sec) : "",
  maxLength: "",
  ref: "",
  subdir: "",
  targets: "",
  harnesses: "both",
  fuzzTime: "",
  reportOnly: false,
});

/** What to type to ask for that job again. */
function draftOf({ request }: Job): Partial<Draft> {
  const total = request.total_time_budget ?? request.time_budget;
  return {
    urls: request.code_url,
    ...(total ? { total: timeText(total) } : {}),
    totalUnlimited: total === 0,
    round: request.run_time_budget ? timeText(request.run_time_budget) : "",
    roundUnlimited: request.run_time_budget === 0,
    maxLength: request.max_tokens ? String(request.max_tokens) : "",
    ref: request.ref ?? "",
    subdir: request.subdir ?? "",
    targets: request.targets?.join(", ") ?? "",
    harnesses: request.harnesses ?? "both",
    fuzzTime: request.fuzz_time ? timeText(request.fuzz_time) : "",
    reportOnly: request.report_only ?? false,
  };
}

/** Repositories that are typed and not yet submitted stay, and so do their options. */
export function withJob(typed: Partial<Draft>, job: Job): Partial<Draft> {
  const lines = typed.urls?.split("\n").filter((line) => line.trim()) ?? [];
  if (!lines.length) return draftOf(job);
  return {
    ...draftOf(job),
    ...typed,
    urls: [...new Set([...lines, job.request.code_url])].join("\n"),
  };
}

const urlLines = (draft: Draft) =>
  draft.urls
    .split(/\r\n|\r|\n/)
    .map((text, index) => ({ url: text.trim(), line: index + 1 }))
    .filter(({ url }) => url);

const given = (text: string) => text.trim() || undefined;
const givenTime = (text: string) => (given(text) ? seconds(text) : undefined);
const totalOf = (draft: Draft) => (draft.totalUnlimited ? 0 : givenTime(draft.total));

/** An empty round is as long as the total, so it is unlimited when that is. */
const isCapped = (draft: Draft) =>
  totalOf(draft) === 0 && (draft.roundUnlimited || !givenTime(draft.round));

export function checkOptions(draft: Draft): Problems {
  const problems: Problems = {};
  const times = {
    total: !draft.totalUnlimited,
    round: !draft.roundUnlimited,
    cap: true,
    fuzzTime: true,
  };
  for (const field of Object.keys(times) as (keyof typeof times)[])
    if (times[field] && Number.isNaN(givenTime(draft[field]))) problems[field] = A_TIME;
  // To the API, 0 is no limit.
  for (const field of ["total", "round"] as const)
    if (times[field] && givenTime(draft[field]) === 0)
      problems[field] = "Give at least 1s, or turn on Unlimited.";
  if (givenTime(draft.fuzzTime) === 0) problems.fuzzTime = "Give at least 1s, or leave it empty.";
  if (!/^\d*$/.test(draft.maxLength.trim())) problems.maxLength = "Give a whole number of bytes.";
  return problems;
}

export function checkTask(draft: Draft, settings?: Settings): Problems {
  const problems = checkOptions(draft);
  if (!urlLines(draft).length) problems.urls = "Give the Git URL of at least one repository.";
  // A request can shorten a round, but only the setting can lift the cap.
  if (
    isCapped(draft) &&
    givenTime(draft.cap) === 0 &&
    settings?.sherpa_run_unlimited_round_budget_sec
  )
    problems.cap = "Only the server can do without a cap. Choose “Save as defaults” first.";
  return problems;
}

export function requestOf(draft: Draft): TaskRequest {
  const round = draft.roundUnlimited ? 0 : givenTime(draft.round);
  const options = {
    total_time_budget: totalOf(draft),
    run_time_budget: isCapped(draft) ? givenTime(draft.cap) : round,
    fuzz_time: givenTime(draft.fuzzTime),
    max_tokens: Number(draft.maxLength) || undefined,
    ref: given(draft.ref),
    subdir: given(draft.subdir),
    targets: draft.targets.match(/[^\s,]+/g),
    harnesses: draft.harnesses,
    report_only: draft.reportOnly,
  };
  return { jobs: urlLines(draft).map(({ url }) => ({ code_url: url, ...options })) };
}

/** The server has settings for two fields. One that was not typed may be another user's by now. */
export function defaultsOf(draft: Draft, typed: Partial<Draft>) {
  const isTotalTyped = "total" in typed || "totalUnlimited" in typed;
  const server = {
    ...(isTotalTyped && { fuzz_time_budget: totalOf(draft) ?? null }),
    ...("cap" in typed && { sherpa_run_unlimited_round_budget_sec: givenTime(draft.cap) ?? null }),
  };
  const own = ["round", "roundUnlimited", "maxLength", ...FOLDED] as const;
  return { server, browser: Object.fromEntries(own.map((name) => [name, draft[name]])) };
}

/** A field's problem is over once the field, or its switch, has been edited. */
export const problemsAfter = (problems: Problems, change: Partial<Draft>): Problems =>
  Object.fromEntries(
    Object.entries(problems).filter(
      ([name]) => name !== "form" && !(name in change) && !(`${name}Unlimited` in change),
    ),
  );

const FIELDS: Record<string, keyof Draft> = {
  code_url: "urls",
  total_time_budget: "total",
  fuzz_time_budget: "total",
  run_time_budget: "round",
  sherpa_run_unlimited_round_budget_sec: "cap",
  max_tokens: "maxLength",
  ref: "ref",
  subdir: "subdir",
  targets: "targets",
  fuzz_time: "fuzzTime",
};

/** Finds the field that the API's refusal starts with, as in "jobs[1].code_url: ...". */
export function placeRefusal(detail: string, draft: Draft): Problems {
  const [, job, name = "", rest = ""] = /^(?:jobs\[(\d+)\]\.)?(\w+):? (.*)$/s.exec(detail) ?? [];
  const field = FIELDS[name];
  if (!field) return { form: detail };
  if (field === "urls") return { urls: `Line ${urlLines(draft)[Number(job)]?.line ?? 1}: ${rest}` };
  return { [field === "round" && isCapped(draft) ? "cap" : field]: `This ${rest}` };
}
