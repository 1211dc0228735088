import { Link } from "react-router-dom";
import { useProject } from "../api/queries";
import type { Finding, Job } from "../api/types";
import { STATES } from "../model/projects";
import { Command } from "../parts/Action";
import { Badge, Card } from "../parts/basics";
import { Decide } from "../parts/Decide";

/** What has become of a job's finding in its project, and what its user says of it. */
export function Decision({ job, finding }: { job: Job; finding: Finding }) {
  const project = useProject(job.project_id).data;
  const own = project?.findings.find((it) => [it.id, it.last_id].includes(finding.id));
  if (!own) return null;
  const constraint = own.decision === "not_a_bug" && own.if_false;
  return (
    <Card title="In the project" aside={<Decide project={job.project_id} finding={own} />}>
      <div className="padded stack">
        <p>
          <Badge plain {...STATES[own.state]} />{" "}
          <Link to={`/projects/${job.project_id}`}>All the project's findings</Link>
        </p>
        {own.decision && (
          <div>
            <p className="muted">
              Later jobs on this server will not report it. For CI and other machines, add to{" "}
              <code>{constraint ? "constraints" : "suppressions"}</code> in{" "}
              <code>.sherpa.yaml</code>:
            </p>
            <Command label="the line for .sherpa.yaml" text={`- ${constraint || finding.id}`} />
          </div>
        )}
      </div>
    </Card>
  );
}
