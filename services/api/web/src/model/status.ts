/** The words and tones in which the API's states are shown. */
import type { Approval, Job, NodeTotal, Progress, Status, Step, TaskItem } from "../api/types";
import { verdictCount } from "./findings";
import { count, percent } from "./format";

export type Tone = "neutral" | "active" | "good" | "warn" | "bad";
export interface Look {
  label: string;
  tone: Tone;
}

const STOPPED = "cancelled by user";
const OUT_OF_TIME = "workflow_time_budget_exceeded";
const SLOW_BUILD = "build_command_timeout";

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

/** To the API a task runs while a job waits for a resume, and has failed if one job has. */
export function taskLook(
  task: Subject & Pick<TaskItem, "children_status" | "active_child_status">,
): Look {
  const { error: failed, total } = task.children_status;
  if (task.active_child_status === "recoverable") return STATUSES.recoverable;
  const look = statusLook(task);
  if (!isUnsuccessful(task) || failed === total) return look;
  return { ...look, label: `${failed} of ${total} ${look.label.toLowerCase()}` };
}

/** What the job has come to, in a sentence. */
export function result(job: Job, { findings, untriaged, executions, coverage }: Progress) {
  const [bugs, possible] = [verdictCount(findings, "bug"), verdictCount(findings, "possible")];
  if (!executions && !findings.length && !untriaged.length)
    return isOpen(job) ? "There is no result yet." : "Nothing was fuzzed.";
  const found = [
    bugs && count(bugs, "bug"),
    possible && count(possible, "possible bug"),
    untriaged.length && count(untriaged.length, "crash with no verdict", "crashes with no verdict"),
  ].filter((it) => it !== 0);
  const reach = coverage ? `, in the ${percent(coverage.branches)} of branches that ran` : "";
  const what = found.length ? new Intl.ListFormat("en").format(found) : "no bug";
  return `Found ${what}${isOpen(job) ? " so far" : ""}${reach}.`;
}

const APPROVALS: Record<Approval["status"], Look> = {
  pending: { label: "Waiting", tone: "warn" },
  approved: { label: "Approved", tone: "good" },
  denied: { label: "Denied", tone: "neutral" },
};

export const approvalLook = ({ status, withdrawn }: Approval): Look =>
  withdrawn ? { label: "Nobody decided", tone: "neutral" } : APPROVALS[status];

/** The API gives it from the job's output folder, where the checkout is src/. */
export const editedPath = ({ path }: Approval) => path.replace(/^src\//, "");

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

export function nodeLook(total: NodeTotal | undefined, job: Job, { findings }: Progress): Look {
  if (total?.running) return STATUSES.running;
  const isOver = total?.done && !total.waiting;
  const isOfPatches = total?.node === "fix_crash" || total?.node === "check";
  if (isOver && isOfPatches && total.outcome === "ok" && !findings.some((it) => it.patch))
    return { label: "No patch", tone: "neutral" };
  if (isOver) return outcomeLook(total.outcome);
  return isOpen(job) ? PENDING : { label: "Not run", tone: "neutral" };
}

const FLAGS = { "--subdir": "“Subfolder”", "--ref": "“Revision”" };

/** The server words its errors for the command line. */
export const inFormWords = (error: string) =>
  error.replace(/--(subdir|ref)\b/g, (flag) => FLAGS[flag as keyof typeof FLAGS]);

/** The job's own error names the cause and often the remedy. This says where to go from there. */
export function advice(job: Job) {
  if (job.result?.run_error_kind === OUT_OF_TIME || job.result?.build_error_code === SLOW_BUILD)
    return "Resume for a fresh budget, or submit it again with more total time.";
  if (job.result?.build_error_kind === "infra")
    return "The machine is at fault, not the library. Have its operator mend the cause, then resume.";
  if (job.result?.build_error_kind)
    return "Read the build log. Then correct fuzz/recipe.json or fuzz/system_packages.txt in the output folder and resume, or mend the library and submit it again.";
  if (job.result?.run_error_kind)
    return "The log has the fuzzer's last output. Correct the harness under fuzz/ in the output folder if it is at fault, then resume.";
  return "If the URL or an option is wrong, edit the task and submit it again; a password in the URL must be typed again. If the cause has passed, resume.";
}
