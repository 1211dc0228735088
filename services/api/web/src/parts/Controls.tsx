import { useQueryClient } from "@tanstack/react-query";
import { Play, Square, TimerReset } from "lucide-react";
import { useState } from "react";
import { api, body } from "../api/client";
import { ofId } from "../api/queries";
import type { Job } from "../api/types";
import { A_TIME, seconds } from "../model/draft";
import { canResume, hasFinished, isOpen } from "../model/status";
import { Action } from "./Action";

/** Any other answer means that the job already is as it was asked to be. */
const REFUSALS: Record<string, string> = {
  job_not_found: "The server no longer has this job.",
  no_resumable_children: "None of the jobs can be resumed. Submit them again.",
  missing_resume_context: "The job's checkpoint is lost. Submit the repository again.",
  missing_resume_workspace: "The job's output folder is gone. Put it back, or submit again.",
};

const VERBS = {
  stop: { label: "Stop", icon: Square, applies: isOpen },
  resume: { label: "Resume", icon: Play, applies: canResume },
};

function MoreTime({ give }: { give: (time: number) => Promise<void> }) {
  const [text, setText] = useState("15m");
  async function run() {
    const time = seconds(text);
    if (!(time > 0)) throw new Error(A_TIME);
    await give(time);
  }
  return (
    <>
      <input
        aria-label="More time"
        size={5}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <Action icon={TimerReset} run={run}>
        Fuzz longer
      </Action>
    </>
  );
}

/** Stops, resumes or gives more time to `id`, which is a task with these jobs or the one job. */
export function Controls({ id, jobs }: { id: string; jobs: Job[] }) {
  const client = useQueryClient();
  async function settle(answer: Promise<{ reason: string }>) {
    const { reason } = await answer;
    await client.invalidateQueries({ queryKey: [id] });
    if (REFUSALS[reason]) throw new Error(REFUSALS[reason]);
  }
  const control = (verb: keyof typeof VERBS) =>
    settle(body(api.POST(`/api/task/{id}/${verb}`, ofId(id))));
  // A CPU budget that the job had would end it before the time that is typed here.
  const give = (time_budget: number) =>
    settle(
      body(api.POST("/api/task/{id}/resume", { ...ofId(id), body: { time_budget, fuzz_time: 0 } })),
    );
  const verbs = (["stop", "resume"] as const).filter((verb) => jobs.some(VERBS[verb].applies));
  // Keyed by place, so that the focus stays on the button as Stop turns into Resume.
  return (
    <>
      {verbs.map((verb, place) => (
        <Action key={place} icon={VERBS[verb].icon} run={() => control(verb)}>
          {VERBS[verb].label}
          {jobs.length > 1 && " all"}
        </Action>
      ))}
      {jobs.every(hasFinished) && <MoreTime give={give} />}
    </>
  );
}
