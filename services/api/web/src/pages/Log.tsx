import { ArrowDownToLine, Download } from "lucide-react";
import { useDeferredValue, useMemo, useState } from "react";
import { downloadLog } from "../api/files";
import { MAX_LOG_LINES, useLog } from "../api/queries";
import type { LogLine } from "../api/types";
import { count, number, time, visible } from "../model/format";
import { Action } from "../parts/Action";
import { Choice, Options, Search } from "../parts/basics";
import { useParam } from "../parts/hooks";
import { LongList } from "../parts/LongList";
import { Empty, Loaded } from "../parts/states";
import { useJob } from "./JobFrame";

const LEVELS: Record<"all" | LogLine["level"], string> = {
  all: "All",
  info: "Info",
  warn: "Warnings",
  error: "Errors",
};
const CATEGORIES: Record<"all" | LogLine["category"], string> = {
  all: "All categories",
  workflow: "Workflow",
  build: "Build",
  docker: "Docker",
  opencode: "Agent",
  task: "Task",
  job: "Job",
  general: "General",
};
/** In characters: the time, the level, the category and the gaps between them. */
const MARGIN = 32;
/** Programs read it at the start of a line of the workflow. */
const STEP_MARK = /^\[wf step=[^\]]*\] /;

interface Filter {
  level: string;
  category: string;
  text: string;
}

function select(lines: LogLine[], { level, category, text }: Filter) {
  const sought = text.trim().toLowerCase();
  const shown = lines.filter(
    (it) =>
      (level === "all" || it.level === level) &&
      (category === "all" || it.category === category) &&
      (!sought || it.line.toLowerCase().includes(sought)),
  );
  return { shown, longest: shown.reduce((most, it) => Math.max(most, it.line.length), 0) };
}

function Lines({
  lines,
  more,
  level,
  category,
  text,
}: Filter & { lines: LogLine[]; more: boolean }) {
  const [follow, setFollow] = useState(true);
  const { shown, longest } = useMemo(
    () => select(lines, { level, category, text }),
    [lines, level, category, text],
  );
  if (!lines.length)
    return <Empty title="Nothing is logged yet">Lines appear once a worker takes the job.</Empty>;
  if (!shown.length)
    return <Empty title="No line matches">Change the level, category or text above.</Empty>;
  return (
    <>
      <LongList
        label="Log"
        className="log"
        items={shown}
        rowHeight={20}
        width={`${longest + MARGIN}ch`}
        follow={follow}
        onFollow={setFollow}
      >
        {(it) => (
          <div className={it.level}>
            <span className="muted">{time(it.at)}</span>
            <span className="level">{it.level}</span>
            <span className="muted category">{it.category}</span>
            <span>{visible(it.line.replace(STEP_MARK, ""))}</span>
          </div>
        )}
      </LongList>
      <footer className="row">
        <span className="muted">
          {shown.length < lines.length && `${number(shown.length)} of `}
          {count(lines.length, "line")}
          {more && ", loading more"}
          {lines.length === MAX_LOG_LINES && ". Earlier ones are in the download."}
        </span>
        <button aria-pressed={follow} onClick={() => setFollow(!follow)}>
          <ArrowDownToLine aria-hidden />
          Follow the end
        </button>
      </footer>
    </>
  );
}

export function Log() {
  const { job } = useJob("Log");
  const log = useLog(job.job_id);
  const [level, setLevel] = useParam("level", LEVELS);
  const [category, setCategory] = useParam("category", CATEGORIES);
  const [text, setText] = useParam("text");
  const sought = useDeferredValue(text);
  return (
    <div className="card">
      <header>
        <div className="row">
          <Choice label="Level" options={LEVELS} value={level} onChange={setLevel} />
          <select
            aria-label="Category"
            value={category}
            onChange={(event) => setCategory(event.target.value)}
          >
            <Options options={CATEGORIES} />
          </select>
          <Search label="Filter by text" value={text} onChange={setText} />
        </div>
        <Action icon={Download} run={() => downloadLog(job.job_id)}>
          Download
        </Action>
      </header>
      <Loaded query={log}>
        {(data) => <Lines {...data} level={level} category={category} text={sought} />}
      </Loaded>
    </div>
  );
}
