import { useMemo } from "react";
import { Link } from "react-router-dom";
import { asJson, asText, useFile, type Shelf } from "../api/files";
import {
  mostUnrunFirst,
  readTrace,
  type FileRow,
  type LineMark,
  type Trace,
} from "../model/coverage";
import { compact, number, percent, visible } from "../model/format";
import { isOpen } from "../model/status";
import { Bar, Card, Choice, Figure, Share } from "../parts/basics";
import { useParam } from "../parts/hooks";
import { LongList } from "../parts/LongList";
import { Empty, Gone, Loaded, Notice } from "../parts/states";
import { Harnesses, LeftOut } from "./Harnesses";
import { useJob } from "./JobFrame";
import { Unreached } from "./Unreached";

const LISTS = { files: "Files", functions: "Functions" };
const TOTALS = [
  ["branches", "Branches"],
  ["lines", "Lines"],
  ["functions", "Functions"],
] as const;
const SHOWN_LINE_CHARACTERS = 1000;

const asReport = (bytes: Uint8Array) => asJson(bytes) as { files: FileRow[]; gaps: string[] };
const asTrace = (bytes: Uint8Array) => readTrace(asText(bytes));
const asLines = (bytes: Uint8Array) =>
  asText(bytes)
    .replace(/\r?\n$/, "")
    .split(/\r?\n/)
    .map((line) => line.slice(0, SHOWN_LINE_CHARACTERS));

function markLook(mark?: LineMark) {
  if (!mark) return { className: "", note: "" };
  if (!mark.hits) return { className: "removed", note: "never" };
  const { covered, total } = mark.branches;
  if (covered < total) return { className: "partial", note: `${covered}/${total}` };
  return { className: "added", note: `${compact(mark.hits)}×` };
}

function Source({
  shelf,
  file,
  line,
  trace,
}: {
  shelf: Shelf;
  file: string;
  line: number;
  trace: Trace;
}) {
  const source = useFile(shelf, `src/${file}`, asLines);
  const marks = trace.marks.get(file);
  const key = (
    <small className="row key">
      <span className="added">times run</span>
      <span className="partial">branches taken</span>
      <span className="removed">never run</span>
    </small>
  );
  return (
    <Card title={visible(file)} aside={key}>
      <Loaded query={source}>
        {(lines) =>
          lines ? (
            <LongList
              key={file}
              label="Source"
              className="source"
              items={lines}
              rowHeight={20}
              reveal={line ? line - 1 : undefined}
              width={`${lines.reduce((most, it) => Math.max(most, it.length), 0) + 18}ch`}
            >
              {(text, index) => {
                const { className, note } = markLook(marks?.get(index + 1));
                return (
                  <div className={className}>
                    <span className="gutter">{index + 1}</span>
                    <span className="gutter">{note}</span>
                    <span>{visible(text)}</span>
                  </div>
                );
              }}
            </LongList>
          ) : (
            <Empty title="This file is not in the checkout">
              The build may have generated it. Choose another.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function Browser({ shelf, files, trace }: { shelf: Shelf; files: FileRow[]; trace: Trace }) {
  const [list, setList] = useParam("list", LISTS);
  const [wanted] = useParam("file");
  const line = Number(useParam("line")[0]) || 0;
  const sorted = useMemo(() => mostUnrunFirst(files), [files]);
  const file = wanted || sorted[0]?.file;
  const rows = useMemo(
    () =>
      list === "files"
        ? sorted.map((it) => ({ ...it, name: it.file, line: 0, calls: it.lines.covered }))
        : trace.functions,
    [list, sorted, trace],
  );
  return (
    <div className="with-list wide">
      <Card
        title="Most unrun code first"
        aside={<Choice label="List" options={LISTS} value={list} onChange={setList} />}
      >
        <LongList
          key={list}
          label={list === "files" ? LISTS.files : LISTS.functions}
          className="units"
          items={rows}
          rowHeight={34}
        >
          {(it) => (
            <Link
              replace
              to={`?${new URLSearchParams({ list, file: it.file, line: String(it.line) }).toString()}`}
              aria-current={it.file === file && (!it.line || it.line === line)}
            >
              <code className="cut" title={it.name}>
                {visible(it.name)}
              </code>
              {it.calls && it.branches.total ? (
                <Share {...it.branches} />
              ) : (
                <small className="muted">{it.calls ? "No branches" : "Never run"}</small>
              )}
            </Link>
          )}
        </LongList>
      </Card>
      {file && <Source shelf={shelf} file={file} line={line} trace={trace} />}
    </div>
  );
}

function Measured({ shelf }: { shelf: Shelf }) {
  const report = useFile(shelf, "coverage/coverage.json", asReport);
  const trace = useFile(shelf, "coverage/lcov.info", asTrace);
  const gone = <Gone what="The report" />;
  return (
    <>
      {!!report.data?.gaps.length && (
        <Notice tone="warn" title="The measurement is incomplete, so these figures are too low">
          <p>{visible(report.data.gaps.slice(0, 5).join("; "))}</p>
        </Notice>
      )}
      <Loaded query={report}>
        {(it) =>
          it ? (
            <Loaded query={trace}>
              {(data) => (data ? <Browser shelf={shelf} files={it.files} trace={data} /> : gone)}
            </Loaded>
          ) : (
            gone
          )
        }
      </Loaded>
    </>
  );
}

export function Coverage() {
  const { job, progress, shelf } = useJob("Coverage");
  const { coverage } = progress;
  return (
    <>
      {coverage ? (
        <>
          <div className="figures">
            {TOTALS.map(([key, label]) => (
              <Figure key={key} label={label} value={percent(coverage[key])}>
                {number(coverage[key].covered)} of {number(coverage[key].total)}
                <Bar {...coverage[key]} />
              </Figure>
            ))}
          </div>
          <Unreached shelf={shelf} />
          <Measured shelf={shelf} />
        </>
      ) : (
        <div className="card">
          <Empty title={isOpen(job) ? "Not measured yet" : "Not measured"}>
            Coverage is measured when the fuzzers stop finding new code, and when they finish.{" "}
            <Link to="..">The overview</Link> shows how far this job has come.
          </Empty>
        </div>
      )}
      <Harnesses shelf={shelf} />
      <LeftOut shelf={shelf} />
    </>
  );
}
