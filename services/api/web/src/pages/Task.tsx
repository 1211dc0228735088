import { useEffect } from "react";
import { Navigate, useParams } from "react-router-dom";
import { useLive } from "../api/live";
import { useProgress, useSubject } from "../api/queries";
import type { Task } from "../api/types";
import { verdictCount } from "../model/findings";
import { count, date, duration } from "../model/format";
import { remember } from "../model/memory";
import { isOpen, statusLook, taskLook } from "../model/status";
import { Badge, Heading, useTitle } from "../parts/basics";
import { Controls } from "../parts/Controls";
import { LongList } from "../parts/LongList";
import { Loaded } from "../parts/states";
import { TaskColumns, TaskRow, useTaskRowHeight } from "./Tasks";

function Jobs({ task }: { task: Task }) {
  const { job_id: id, repo } = task;
  const title = `Task of ${count(task.child_count, "job")}`;
  const progress = useProgress(id);
  const rowHeight = useTaskRowHeight();
  useTitle(title);
  useLive(id, isOpen(task));
  useEffect(() => remember("lastTask", { id, repo }), [id, repo]);
  return (
    <>
      <Heading
        title={title}
        badge={<Badge {...taskLook(task)} />}
        about={`Submitted ${date(task.created_at)} · ${id}`}
      >
        <Controls id={id} jobs={task.children} />
      </Heading>
      <div className="card">
        <TaskColumns last="Step" />
        <Loaded query={progress}>
          {(jobs) => (
            <LongList label="Jobs" className="tasks" items={jobs} rowHeight={rowHeight}>
              {(job) => (
                <TaskRow
                  {...job}
                  look={statusLook(job)}
                  to={`/jobs/${job.job_id}`}
                  branches={job.coverage?.branches ?? null}
                  bug_count={verdictCount(job.findings, "bug")}
                  possible_count={verdictCount(job.findings, "possible")}
                  note={job.steps.at(-1)?.node ?? `Last run ${duration(job.spent_sec)}`}
                />
              )}
            </LongList>
          )}
        </Loaded>
      </div>
    </>
  );
}

/** Takes any id. Only a task of several jobs has a page of its own. */
export function TaskPage() {
  const subject = useSubject(useParams().id ?? "");
  return (
    <Loaded query={subject}>
      {(it) => {
        if (it.kind === "task" && it.children.length > 1) return <Jobs task={it} />;
        const job = it.kind === "task" ? it.children[0] : it;
        return <Navigate replace to={`/jobs/${job?.job_id ?? ""}`} />;
      }}
    </Loaded>
  );
}
