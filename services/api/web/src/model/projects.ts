/** The words in which a project is shown. No I/O. */
import type { Project, ProjectFinding, ProjectItem } from "../api/types";
import { duration, repoName } from "./format";
import type { Look } from "./status";

/** What needs attention comes first. */
export const STATES: Record<ProjectFinding["state"], Look> = {
  back_again: { label: "Back again", tone: "bad" },
  new: { label: "New", tone: "bad" },
  known: { label: "Known", tone: "warn" },
  accepted: { label: "Accepted", tone: "neutral" },
  not_a_bug: { label: "Not a bug", tone: "neutral" },
  fixed: { label: "Fixed", tone: "good" },
};

const ORDER = Object.keys(STATES) as ProjectFinding["state"][];

export const stateCounts = ({ states }: ProjectItem): Look[] =>
  ORDER.filter((state) => states[state]).map((state) => ({
    ...STATES[state],
    label: `${states[state] ?? 0} ${STATES[state].label.toLowerCase()}`,
  }));

export const pressingFirst = (findings: ProjectFinding[]) =>
  [...findings].sort(
    (a, b) =>
      ORDER.indexOf(a.state) - ORDER.indexOf(b.state) ||
      Number(b.verdict === "bug") - Number(a.verdict === "bug") ||
      b.last_seen - a.last_seen,
  );

export const projectName = ({ repo, subdir }: ProjectItem) =>
  repoName(repo) + (subdir ? `/${subdir}` : "");

const SCHEDULES: Record<number, string> = {
  0: "No schedule",
  3600: "Every hour",
  86400: "Every day",
  604800: "Every week",
};

export const scheduleName = (seconds: number) => SCHEDULES[seconds] ?? `Every ${duration(seconds)}`;

/** The usual ones, and the one that has been set through the API. */
export const schedulesFor = ({ every_sec: seconds }: ProjectItem) => ({
  ...SCHEDULES,
  [seconds]: scheduleName(seconds),
});

/** Oldest first. A job about a change has fuzzed other code, and only part of it. */
export const coverageOverTime = ({ jobs }: Project) =>
  jobs
    .flatMap(({ base, branches, created_at: at }) =>
      branches && !base ? [{ series: "Branches", at, value: branches.covered }] : [],
    )
    .reverse();
