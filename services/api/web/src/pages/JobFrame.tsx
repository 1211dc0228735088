/** What the four pages of a job share: its heading, its tabs, and keeping it current. */
import { useEffect } from "react";
import { Link, Navigate, NavLink, Outlet, useOutletContext, useParams } from "react-router-dom";
import type { Shelf } from "../api/files";
import { useLive } from "../api/live";
import { usePendingApprovals, useProgress, useSubject } from "../api/queries";
import type { Job, Progress } from "../api/types";
import { count, date, repoName, visible } from "../model/format";
import { remember } from "../model/memory";
import { editedPath, isOpen, statusLook } from "../model/status";
import { Badge, Heading, useTitle } from "../parts/basics";
import { Controls } from "../parts/Controls";
import { Loaded, Notice } from "../parts/states";

interface Context {
  job: Job;
  progress: Progress;
  shelf: Shelf;
}

/** For the page that is inside the frame. */
export function useJob(page: string) {
  const context = useOutletContext<Context>();
  useTitle(`${page} · ${repoName(context.job.repo)}`);
  return context;
}

function contextOf(job: Job, progress: Progress): Context {
  const version = JSON.stringify([
    job.finished_at,
    progress.coverage,
    job.run_batch_plan.length > 0,
  ]);
  return { job, progress, shelf: { id: job.job_id, version, open: isOpen(job) } };
}

function AwaitedEdit({ job }: { job: Job }) {
  const edit = usePendingApprovals().data?.find((it) => it.job_id === job.job_id);
  return (
    edit && (
      <Notice tone="warn" title={`An edit to ${visible(editedPath(edit))} waits for approval`}>
        <p>
          <Link to="/approvals">Review the edit</Link>, and the repair goes on.
        </p>
      </Notice>
    )
  );
}

function Frame({ job }: { job: Job }) {
  const { job_id: id, parent_id: parent, repo } = job;
  const progress = useProgress(id);
  const siblings = useProgress(parent).data?.length ?? 0;
  const findings = progress.data?.[0]?.findings.length;
  useLive(id, isOpen(job));
  useEffect(() => remember("lastTask", { id, repo }), [id, repo]);
  const about = (
    <>
      {visible(repo)} · {date(job.created_at)} ·{" "}
      <Link to={`/projects/${job.project_id}`}>its project</Link>
      {siblings > 1 && (
        <>
          {" · "}
          <Link to={`/tasks/${parent}`}>one of {count(siblings, "job")}</Link>
        </>
      )}
    </>
  );
  return (
    <>
      <Heading
        title={repoName(repo)}
        about={about}
        badge={
          <span role="status" aria-label="Status">
            <Badge {...statusLook(job)} />
          </span>
        }
      >
        <Controls id={id} jobs={[job]} />
      </Heading>
      <nav className="tabs" aria-label="Job">
        <NavLink to="." end>
          Overview
        </NavLink>
        <NavLink to="log">Log</NavLink>
        <NavLink to="findings">
          Findings {!!findings && <span className="tally">{findings}</span>}
        </NavLink>
        <NavLink to="coverage">Coverage</NavLink>
      </nav>
      <AwaitedEdit job={job} />
      <Loaded query={progress}>{([own]) => own && <Outlet context={contextOf(job, own)} />}</Loaded>
    </>
  );
}

export function JobFrame() {
  const subject = useSubject(useParams().id ?? "");
  return (
    <Loaded query={subject}>
      {(it) =>
        it.kind === "fuzz" ? (
          <Frame key={it.job_id} job={it} />
        ) : (
          <Navigate replace to={`/tasks/${it.job_id}`} />
        )
      }
    </Loaded>
  );
}
