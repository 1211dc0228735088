import { Download } from "lucide-react";
import { downloadFile } from "../api/files";
import type { Job, Progress } from "../api/types";
import { visible } from "../model/format";
import { canResume, isOpen } from "../model/status";
import { Action } from "./Action";
import { Notice } from "./states";

/** The crashes that have no verdict yet. Their inputs are published when the job ends. */
export function Untriaged({ job, progress }: { job: Job; progress: Progress }) {
  const crashes = progress.untriaged;
  if (!crashes.length) return null;
  const subject = crashes.length === 1 ? "1 crash waits" : `${crashes.length} crashes wait`;
  return (
    <Notice tone="warn" title={`${subject} for triage`}>
      {canResume(job) && <p>Each may be a bug. Resume the job to have it judged.</p>}
      {crashes.map(({ signature, fuzzer, input, error }) => (
        <div key={signature}>
          <p>
            {visible(signature)} <span className="muted">{visible(`${fuzzer} ${error}`)}</span>
          </p>
          {input && !isOpen(job) && (
            <Action icon={Download} run={() => downloadFile(job.job_id, input, "input")}>
              Crashing input
            </Action>
          )}
        </div>
      ))}
    </Notice>
  );
}
