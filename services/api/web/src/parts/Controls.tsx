import { useQueryClient } from "@tanstack/react-query";
import { Play, Square } from "lucide-react";
import { api, body } from "../api/client";
import { ofId } from "../api/queries";
import type { Job } from "../api/types";
import { canResume, isOpen } from "../model/status";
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

/** Stops or resumes `id`, which is a task with these jobs or the one job. */
export function Controls({ id, jobs }: { id: string; jobs: Job[] }) {
  const client = useQueryClient();
  async function control(verb: keyof typeof VERBS) {
    const { reason } = await body(api.POST(`/api/task/{id}/${verb}`, ofId(id)));
    await client.invalidateQueries({ queryKey: [id] });
    if (REFUSALS[reason]) throw new Error(REFUSALS[reason]);
  }
  const verbs = (["stop", "resume"] as const).filter((verb) => jobs.some(VERBS[verb].applies));
  // Keyed by place, so that the focus stays on the button as Stop turns into Resume.
  return verbs.map((verb, place) => (
    <Action key={place} icon={VERBS[verb].icon} run={() => control(verb)}>
      {VERBS[verb].label}
      {jobs.length > 1 && " all"}
    </Action>
  ));
}
