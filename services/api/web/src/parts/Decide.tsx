import { Check, Undo2, X } from "lucide-react";
import { api } from "../api/client";
import { refreshProjects } from "../api/queries";
import type { ProjectFinding } from "../api/types";
import { Action } from "./Action";

const CHOICES = [
  { decision: "accepted", label: "Accept", icon: Check },
  { decision: "not_a_bug", label: "Not a bug", icon: X },
] as const;
const UNDO = [{ decision: "", label: "Undo", icon: Undo2 }] as const;

export function Decide({ project, finding }: { project: string; finding: ProjectFinding }) {
  const params = { path: { id: project, path: finding.id } };
  const decide = (decision: ProjectFinding["decision"]) =>
    api
      .PUT("/api/projects/{id}/findings/{path}", { params, body: { decision } })
      .then(refreshProjects);
  // Keyed by place, so that the focus stays on the button as Accept turns into Undo.
  return (
    <span className="row">
      {(finding.decision ? UNDO : CHOICES).map(({ decision, label, icon }, place) => (
        <Action key={place} icon={icon} run={() => decide(decision)}>
          {label}
        </Action>
      ))}
    </span>
  );
}
