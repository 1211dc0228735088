import { History, Plus } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate } from "react-router-dom";
import { useTasks, type TaskFilter } from "../api/queries";
import type { TaskItem } from "../api/types";
import { count, date, repoName, visible } from "../model/format";
import { recall } from "../model/memory";
import { taskLook, type Look } from "../model/status";
import { Badge, Choice, Heading, Search, Share, useTitle } from "../parts/basics";
import { useNarrow, useParam } from "../parts/hooks";
import { LongList } from "../parts/LongList";
import { Empty, Loaded } from "../parts/states";
import { SystemCard } from "./System";

const STATUSES = {
  all: "All",
  running: "Running",
  success: "Finished",
  error: "Failed or stopped",
};

type RowProps = Pick<TaskItem, "repo" | "branches" | "bug_count" | "possible_count"> & {
  look: Look;
  to: string;
  others?: number;
  note: string;
};

export function TaskRow(row: RowProps) {
  return (
    <Link to={row.to} className="task">
      <span className="name">
        <span className="cut">
          <strong>{visible(repoName(row.repo))}</strong>
          {!!row.others && <span className="muted"> and {row.others} more</span>}
        </span>
        <small className="muted cut">{visible(row.repo)}</small>
      </span>
      <span>
        <Badge {...row.look} />
      </span>
      {row.branches ? <Share {...row.branches} /> : <span className="muted">Not measured</span>}
      <span className="found">
        <span className={row.bug_count ? "bugs" : "muted"}>{count(row.bug_count, "bug")}</span>{" "}
        {row.possible_count > 0 && (
          <small className="possible">{row.possible_count} possible</small>
        )}
      </span>
      <span className="muted note">{row.note}</span>
    </Link>
  );
}

export function TaskColumns({ last }: { last: string }) {
  return (
    <div className="task columns" aria-hidden>
      {["Repository", "Status", "Branch coverage", "Found", last].map((title) => (
        <span key={title}>{title}</span>
      ))}
    </div>
  );
}

export const useTaskRowHeight = () => (useNarrow() ? 84 : 56);

function TaskList({ filter }: { filter: TaskFilter }) {
  const tasks = useTasks(filter);
  const rowHeight = useTaskRowHeight();
  function loadMore() {
    if (tasks.hasNextPage && !tasks.isFetching && !tasks.error) void tasks.fetchNextPage();
  }
  return (
    <Loaded query={tasks}>
      {({ pages }) => {
        const items = pages.flatMap((page) => page.items);
        if (!items.length && (filter.status ?? filter.repo))
          return <Empty title="No task matches">Change the status or the text above.</Empty>;
        if (!items.length)
          return (
            <Empty title="No tasks yet">
              <Link to="/new">Submit a repository</Link>, and Sherpa will build and fuzz it.
            </Empty>
          );
        return (
          <>
            <TaskColumns last="Submitted" />
            <LongList
              label="Tasks"
              className="tasks"
              items={items}
              rowHeight={rowHeight}
              onNearEnd={loadMore}
            >
              {(task) => (
                <TaskRow
                  {...task}
                  look={taskLook(task)}
                  to={`/tasks/${task.job_id}`}
                  others={task.child_count - 1}
                  note={date(task.created_at)}
                />
              )}
            </LongList>
            <footer className="muted">
              {count(items.length, "task")}
              {tasks.hasNextPage && "; scroll on for older ones"}
            </footer>
          </>
        );
      }}
    </Loaded>
  );
}

function OpenById() {
  const navigate = useNavigate();
  const [text, setText] = useState("");
  const [wrong, setWrong] = useState(false);
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        const id = /\b[0-9a-f]{32}\b/.exec(text.toLowerCase())?.[0];
        if (id) navigate(`/tasks/${id}`);
        setWrong(!id);
      }}
    >
      <input
        aria-label="Task or job id"
        placeholder="Task or job id"
        aria-invalid={wrong}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <button>Open</button>
      {wrong && (
        <span className="problem" role="alert">
          An id has 32 hexadecimal digits.
        </span>
      )}
    </form>
  );
}

export function Tasks() {
  useTitle("Tasks");
  const [status, setStatus] = useParam("status", STATUSES);
  const [repo, setRepo] = useParam("repo");
  const last = recall<{ id: string; repo: string } | null>("lastTask", null);
  const filter = { status: status === "all" ? undefined : status, repo: repo.trim() || undefined };
  return (
    <>
      <Heading title="Tasks">
        <OpenById />
        {last && (
          <Link className="button" to={`/tasks/${last.id}`}>
            <History aria-hidden />
            <span className="cut">Back to {visible(repoName(last.repo))}</span>
          </Link>
        )}
        <Link className="button primary" to="/new">
          <Plus aria-hidden />
          Fuzz a repository
        </Link>
      </Heading>
      <div className="with-aside">
        <div className="card">
          <header>
            <Choice label="Status" options={STATUSES} value={status} onChange={setStatus} />
            <Search label="Filter by repository" value={repo} onChange={setRepo} />
          </header>
          <TaskList filter={filter as TaskFilter} />
        </div>
        <SystemCard />
      </div>
    </>
  );
}
