import { Download } from "lucide-react";
import { useMemo } from "react";
import { Link } from "react-router-dom";
import { downloadFile } from "../api/files";
import { useHistory, useSamples } from "../api/queries";
import type { Job, Progress, Sample } from "../api/types";
import { withJob, type Draft } from "../model/draft";
import { verdictCount } from "../model/findings";
import { compact, count, duration, number, percent, visible } from "../model/format";
import { recall, remember } from "../model/memory";
import { advice, hasFailed, inFormWords, isOpen, isStopped, result } from "../model/status";
import { Action } from "../parts/Action";
import { Bar, Card, Figure, NumbersHead, Scroller } from "../parts/basics";
import { Chart } from "../parts/Chart";
import { Empty, Loaded, Notice } from "../parts/states";
import { Untriaged } from "../parts/Untriaged";
import { useJob } from "./JobFrame";
import { Pipeline, Steps } from "./Steps";

const SHOWN_ROUNDS = 200;

function addToDraft(job: Job) {
  const { typed } = recall<{ typed: Partial<Draft> }>("draft", { typed: {} });
  remember("draft", { typed: withJob(typed, job) });
}

function Standing({ job }: { job: Job }) {
  if (isStopped(job))
    return (
      <Notice tone="neutral" title="This job was stopped">
        <p>What it found is kept. Resume goes on from there with a fresh budget.</p>
      </Notice>
    );
  if (job.recoverable)
    return (
      <Notice tone="warn" title="This job was interrupted">
        <p>{visible(job.error ?? "")} Resume goes on from its last finished step.</p>
      </Notice>
    );
  if (!hasFailed(job)) return null;
  return (
    <Notice tone="bad" title="This job failed">
      <p>{visible(inFormWords(job.error ?? ""))}</p>
      <p>
        <b>What to do.</b> {advice(job)}
      </p>
      <div className="row">
        <Link className="button" to="log">
          Read the log
        </Link>
        {job.result?.build_error_kind && (
          <Action
            icon={Download}
            run={() => downloadFile(job.job_id, "fuzz/build_full.log", "build_full.log")}
          >
            Build log
          </Action>
        )}
        <Link className="button" to="/new" onClick={() => addToDraft(job)}>
          Edit as a new task
        </Link>
      </div>
    </Notice>
  );
}

function Figures({ job, progress, samples }: { job: Job; progress: Progress; samples: Sample[] }) {
  const { total_sec: total, spent_sec: spent, coverage, findings } = progress;
  const bugs = verdictCount(findings, "bug");
  const possible = verdictCount(findings, "possible");
  const edges = samples.reduce((most, sample) => Math.max(most, sample.edges), 0);
  const fuzzing = progress.steps.filter((step) => step.node === "run" && step.status === "running");
  const speeds = fuzzing.map((step) => Number(step.progress?.execs_per_sec ?? 0));
  return (
    <div className="figures">
      <Figure label="Bugs" value={<span className={bugs ? "bugs" : ""}>{bugs}</span>}>
        {possible > 0 && <span className="possible">And {possible} possible. </span>}
        {findings.length ? (
          <Link to="findings">Read {count(findings.length, "finding")}</Link>
        ) : progress.untriaged.length ? (
          "No verdict yet"
        ) : progress.executions || fuzzing.length ? (
          "No crash"
        ) : (
          "Nothing fuzzed"
        )}
      </Figure>
      {coverage ? (
        <Figure label="Coverage" value={percent(coverage.branches)}>
          {number(coverage.branches.covered)} of {number(coverage.branches.total)} branches
        </Figure>
      ) : (
        <Figure label="Coverage" value={edges ? count(edges, "edge") : "–"}>
          {isOpen(job) ? "Branches are measured later" : "Branches were not measured"}
        </Figure>
      )}
      {fuzzing.length ? (
        <Figure label="Executions" value={`${compact(speeds.reduce((a, b) => a + b))}/s`}>
          On {count(fuzzing.length, "core")}
        </Figure>
      ) : (
        <Figure label="Executions" value={compact(progress.executions)}>
          By {count(job.run_details.length, "fuzzer")}
        </Figure>
      )}
      <Figure label="Budget used" value={duration(spent)}>
        {total ? `of ${duration(total)}` : "of no limit"}
        {total > 0 && <Bar covered={spent} total={total} />}
      </Figure>
    </div>
  );
}

function Rounds({ job }: { job: Job }) {
  const rounds = job.run_batch_plan.slice(-SHOWN_ROUNDS).reverse();
  const limit = (seconds: number) => (seconds > 0 ? duration(seconds) : "No limit");
  if (!rounds.length)
    return <Empty title="No round yet">Rounds share the time left among the fuzzers.</Empty>;
  return (
    <Scroller label="Rounds" className="bounded">
      <table className="table dense">
        <NumbersHead first="Round" numbers={["Turns", "Budget", "Time left"]} />
        <tbody>
          {rounds.map((round, index) => (
            <tr key={index}>
              <td>{round.round}</td>
              <td className="number">{round.batch_size}</td>
              <td className="number">{limit(round.round_budget_sec)}</td>
              <td className="number">{limit(round.remaining_total_budget_sec)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

function Curve(props: { title: string; samples: Sample[]; measure: "edges" | "execs_per_sec" }) {
  const { title, samples, measure } = props;
  const points = useMemo(
    () => samples.map((it) => ({ series: it.fuzzer, at: it.at, value: it[measure] })),
    [samples, measure],
  );
  return (
    <Card title={title}>
      <Chart points={points} />
    </Card>
  );
}

export function Overview() {
  const { job, progress } = useJob("Overview");
  const history = useHistory(job.job_id);
  const samples = useSamples(job.job_id).data ?? [];
  return (
    <>
      <p className="result">{result(job, progress)}</p>
      <Standing job={job} />
      <Untriaged job={job} progress={progress} />
      {progress.warnings.length > 0 && (
        <Notice tone="warn" title="What the result leaves out">
          {progress.warnings.map((warning) => (
            <p key={warning}>{visible(warning)}</p>
          ))}
        </Notice>
      )}
      <Figures job={job} progress={progress} samples={samples} />
      {history.data && <Pipeline job={job} progress={progress} history={history.data} />}
      {samples.length > 0 && (
        <div className="halves">
          <Curve title="Edges covered" samples={samples} measure="edges" />
          <Curve
            title="Executions per second on each core"
            samples={samples}
            measure="execs_per_sec"
          />
        </div>
      )}
      <div className="with-aside">
        <Card title="Steps" aside={<span className="muted">Newest first</span>}>
          <Loaded query={history}>{(data) => <Steps history={data} />}</Loaded>
        </Card>
        <Card title="Rounds">
          <Rounds job={job} />
        </Card>
      </div>
    </>
  );
}
