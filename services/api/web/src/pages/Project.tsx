import { useMutation } from "@tanstack/react-query";
import { Play, Trash2 } from "lucide-react";
import { useMemo, useState } from "react";
import { Link, useNavigate, useParams } from "react-router-dom";
import { api, body } from "../api/client";
import { ofId, refreshProjects, useProject } from "../api/queries";
import type { Project, ProjectFinding, ProjectJob } from "../api/types";
import { placeOf } from "../model/findings";
import { date, sentence, visible } from "../model/format";
import {
  coverageOverTime,
  pressingFirst,
  projectName,
  schedulesFor,
  STATES,
} from "../model/projects";
import { isOpen, statusLook } from "../model/status";
import { Action } from "../parts/Action";
import { Badge, Card, Heading, Options, Share, useTitle } from "../parts/basics";
import { Chart } from "../parts/Chart";
import { Decide } from "../parts/Decide";
import { Empty, Loaded } from "../parts/states";

function Schedule({ project }: { project: Project }) {
  const { mutate, error, isPending, variables } = useMutation({
    mutationFn: (every_sec: number) =>
      api.PUT("/api/projects/{id}/schedule", { ...ofId(project.project_id), body: { every_sec } }),
    onSettled: refreshProjects,
    scope: { id: "schedule" },
  });
  return (
    <>
      <select
        aria-label="Schedule"
        value={isPending ? variables : project.every_sec}
        onChange={(event) => mutate(Number(event.target.value))}
      >
        <Options options={schedulesFor(project)} />
      </select>
      {error && (
        <span className="problem" role="alert">
          {sentence(error.message)}
        </span>
      )}
    </>
  );
}

function FindingRow({ project, finding }: { project: Project; finding: ProjectFinding }) {
  const { last_job: job, last_id: id, kind, function: name } = finding;
  const title = visible(`${kind ?? id}${name ? ` in ${name}` : ""}`);
  return (
    <li>
      <span className="story">
        <span>
          <Badge plain {...STATES[finding.state]} />{" "}
          {project.jobs.some((it) => it.job_id === job) ? (
            <Link to={`/jobs/${job}/findings/${encodeURIComponent(id)}`}>{title}</Link>
          ) : (
            title
          )}{" "}
          {finding.verdict === "possible" && <small className="possible">possible</small>}
        </span>
        <small className="muted">
          {visible(placeOf(finding))} · first found {date(finding.first_seen)}
        </small>
      </span>
      {finding.state !== "fixed" && <Decide project={project.project_id} finding={finding} />}
    </li>
  );
}

/** It asks first, on the same button, so that the focus stays. */
function DeleteTask({ id }: { id: string }) {
  const [isAsked, setAsked] = useState(false);
  async function run() {
    if (isAsked) await api.DELETE("/api/task/{id}", ofId(id)).then(refreshProjects);
    setAsked(!isAsked);
  }
  return (
    <span className="row">
      <Action icon={Trash2} run={run}>
        {isAsked ? "Delete all its jobs and files" : "Delete task"}
      </Action>
      {isAsked && <button onClick={() => setAsked(false)}>Keep it</button>}
    </span>
  );
}

function JobRow({ job }: { job: ProjectJob }) {
  return (
    <li>
      <span className="story">
        <span>
          <Badge {...statusLook(job)} />{" "}
          <Link to={`/jobs/${job.job_id}`}>{date(job.created_at)}</Link>
        </span>
        <small className="muted">
          {job.commit.slice(0, 10)} {job.base && `against ${visible(job.base)}`}
        </small>
      </span>
      {job.branches && <Share {...job.branches} />}
      {!isOpen(job) && <DeleteTask id={job.task_id} />}
    </li>
  );
}

function Remembered({ project }: { project: Project }) {
  const navigate = useNavigate();
  const points = useMemo(() => coverageOverTime(project), [project]);
  useTitle(projectName(project));
  async function again() {
    const { job_id } = await body(api.POST("/api/projects/{id}/run", ofId(project.project_id)));
    navigate(`/tasks/${job_id}`);
  }
  const next = project.due_at ? ` · next job ${date(project.due_at)}` : "";
  return (
    <>
      <Heading title={projectName(project)} about={visible(project.repo) + next}>
        <Schedule project={project} />
        <Action icon={Play} className="primary" run={again}>
          Fuzz again
        </Action>
      </Heading>
      <Card title="Findings">
        {project.findings.length ? (
          <ul className="records">
            {pressingFirst(project.findings).map((it) => (
              <FindingRow key={it.id} project={project} finding={it} />
            ))}
          </ul>
        ) : (
          <Empty title="No findings">No job of this project has reported a bug.</Empty>
        )}
      </Card>
      {points.length > 0 && (
        <Card title="Branches covered by each job">
          <Chart points={points} />
        </Card>
      )}
      <Card title="Jobs" aside={<span className="muted">Newest first</span>}>
        <ul className="records">
          {project.jobs.map((it) => (
            <JobRow key={it.job_id} job={it} />
          ))}
        </ul>
        <footer className="muted">
          The corpus lies in the latest job, and is deleted with it.
        </footer>
      </Card>
    </>
  );
}

export function ProjectPage() {
  return (
    <Loaded query={useProject(useParams().id ?? "")} missing="No project has this id">
      {(project) => <Remembered project={project} />}
    </Loaded>
  );
}
