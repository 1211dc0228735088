/** The words and tones in which the API's states are shown. */
import type { Approval, Job, NodeTotal, Status, Step } from "../api/types";

export type Tone = "neutral" | "active" | "good" | "warn" | "bad";
export interface Look {
  label: string;
  tone: Tone;
}

const STOPPED = "cancelled by user";
const OUT_OF_TIME = "workflow_time_budget_exceeded";

const STATUSES: Record<Status, Look> = {
  queued: { label: "Queued", tone: "neutral" },
  running: { label: "Running", tone: "active" },
  resuming: { label: "Running", tone: "active" },
  recoverable: { label: "Interrupted", tone: "warn" },
  success: { label: "Finished", tone: "good" },
  resumed: { label: "Finished", tone: "good" },
  error: { label: "Failed", tone: "bad" },
  resume_failed: { label: "Failed", tone: "bad" },
};

interface Subject {
  status: Status;
  error: string | null;
}

const isUnsuccessful = (it: Subject) => STATUSES[it.status].tone === "bad";
export const isOpen = (it: Subject) => !isUnsuccessful(it) && !hasFinished(it);
/** The API counts a stop as an error. To whoever asked for it, it is none. */
export const isStopped = (it: Subject) => isUnsuccessful(it) && it.error === STOPPED;
export const hasFailed = (it: Subject) => isUnsuccessful(it) && !isStopped(it);
export const hasFinished = (it: Subject) => STATUSES[it.status].tone === "good";
export const canResume = (it: Subject) => isUnsuccessful(it) || it.status === "recoverable";

export const statusLook = (it: Subject): Look =>
  isStopped(it) ? { label: "Stopped", tone: "neutral" } : STATUSES[it.status];

export const APPROVALS: Record<Approval["status"], Look> = {
  pending: { label: "Waiting", tone: "warn" },
  approved: { label: "Approved", tone: "good" },
  denied: { label: "Denied", tone: "neutral" },
};

const PENDING: Look = { label: "Pending", tone: "neutral" };

function outcomeLook(outcome: string | null): Look {
  if (outcome === "ok") return { label: "Done", tone: "good" };
  if (outcome === null || outcome === "cancelled") return { label: "Stopped", tone: "neutral" };
  // These two go to a repair, so they are not yet the job's failure.
  const repairable = outcome === "build_failed" || outcome === "fuzzer_failed";
  return { label: "Error", tone: repairable ? "warn" : "bad" };
}

export function stepLook(step: Step): Look {
  if (step.status === "running") return STATUSES.running;
  return step.status === "done" || step.status === "dropped" ? outcomeLook(step.outcome) : PENDING;
}

/** In the workflow's order. Every job that goes well passes through those that are `usual`. */
export const NODES = [
  { node: "init", title: "Fetch", usual: true },
  { node: "prepare", title: "Build library", usual: true },
  { node: "observe", title: "Record tests", usual: false },
  { node: "plan", title: "Plan", usual: true },
  { node: "synthesize", title: "Write harnesses", usual: true },
  { node: "build", title: "Build fuzzers", usual: true },
  { node: "fix_build", title: "Repair build", usual: false },
  { node: "trial", title: "Trial", usual: false },
  { node: "run", title: "Fuzz", usual: true },
  { node: "triage", title: "Triage", usual: false },
  { node: "fix_crash", title: "Patch", usual: false },
  { node: "check", title: "Check patch", usual: false },
  { node: "measure", title: "Measure", usual: true },
  { node: "summary", title: "Report", usual: true },
];

export function nodeLook(total: NodeTotal | undefined, job: Job): Look {
  if (total?.running) return STATUSES.running;
  if (total?.done && !total.waiting) return outcomeLook(total.outcome);
  return isOpen(job) ? PENDING : { label: "Not run", tone: "neutral" };
}

/** The job's own error names the cause and often the remedy. This says where to go from there. */
export function advice(job: Job) {
  if (job.result?.run_error_kind === OUT_OF_TIME)
    return "Resume for a fresh budget, or submit it again with more total time.";
  if (job.result?.build_error_kind === "infra")
    return "The machine is at fault, not the library. Have its operator mend the cause, then resume.";
  if (job.result?.build_error_kind)
    return "Read the build log. Then correct fuzz/recipe.json or fuzz/system_packages.txt in the output folder and resume, or mend the library and submit it again.";
  if (job.result?.run_error_kind)
    return "The log has the fuzzer's last output. Correct the harness under fuzz/ in the output folder if it is at fault, then resume.";
  return "If the URL or an option is wrong, edit the task and submit it again; a password in the URL must be typed again. If the cause has passed, resume.";
}
