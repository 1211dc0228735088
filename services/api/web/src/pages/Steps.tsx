import type { History, Job, Progress, Step } from "../api/types";
import { duration, sentence, time, visible } from "../model/format";
import { nodeLook, NODES, stepLook } from "../model/status";
import { Badge, Scroller, ToneIcon } from "../parts/basics";

/** The job's steps, added up by node. */
export function Pipeline({
  job,
  progress,
  history,
}: {
  job: Job;
  progress: Progress;
  history: History;
}) {
  return (
    <ol className="pipeline" aria-label="Workflow">
      {NODES.map(({ node, title, usual }) => {
        const total = history.nodes.find((row) => row.node === node);
        const { label, tone } = nodeLook(total, job, progress);
        return (
          (usual || total) && (
            <li key={node} className={tone}>
              <strong>{title}</strong>
              <small>
                <ToneIcon tone={tone} />
                {label}
                {!!total?.seconds && <span className="muted">{duration(total.seconds)}</span>}
              </small>
            </li>
          )
        );
      })}
    </ol>
  );
}

function Routing({ next, reason }: { next: string[]; reason: string }) {
  return (
    reason && (
      <small className="muted">
        {visible(reason)}
        {next.length > 0 && <code> → {[...new Set(next)].join(", ")}</code>}
      </small>
    )
  );
}

function StepRow({ step }: { step: Step }) {
  return (
    <li>
      <span>
        <Badge {...stepLook(step)} />
      </span>
      <code>{step.node}</code>
      <span className="story">
        <span>{visible(step.message || step.fuzzer)}</span>
        <Routing {...step} />
      </span>
      <span className="number">{step.seconds !== null && duration(step.seconds)}</span>
    </li>
  );
}

export function Steps({ history: { steps, decisions } }: { history: History }) {
  const first = steps[0];
  const isCut = first && first.number > 1;
  // A decision is stored just after the steps that it makes, and is told before them.
  const startOf = (it: History["decisions"][number]) =>
    (steps.findLast((step) => step.created_at <= it.at)?.number ?? 0) - it.next.length + 0.5;
  const rows = [
    ...steps.map((step) => ({
      place: step.number,
      row: <StepRow key={step.number} step={step} />,
    })),
    ...decisions
      .filter((it) => !isCut || it.at > first.created_at)
      .map((it) => ({
        place: startOf(it),
        row: (
          <li key={`at ${it.at}`} className="decision muted">
            {time(it.at)} · {visible(sentence(it.reason))}
          </li>
        ),
      })),
  ];
  return (
    <Scroller label="Steps" className="bounded">
      <ol className="steps">
        {rows.sort((a, b) => b.place - a.place).map(({ row }) => row)}
        {isCut && <li className="decision muted">The log has the earlier steps.</li>}
      </ol>
    </Scroller>
  );
}
