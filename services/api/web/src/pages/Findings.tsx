import { useRef, useState } from "react";
import { Link, Navigate, useParams } from "react-router-dom";
import type { Finding, Job, Progress } from "../api/types";
import { CLASSES, classOf, findingLook, grouped, placeOf } from "../model/findings";
import { visible } from "../model/format";
import { isOpen } from "../model/status";
import { Badge, Choice } from "../parts/basics";
import { Empty } from "../parts/states";
import { Untriaged } from "../parts/Untriaged";
import { FindingView } from "./Finding";
import { useJob } from "./JobFrame";

interface ListProps {
  findings: Finding[];
  chosen?: Finding;
  address: (id: string) => string;
  onChoose: () => void;
}

function List({ findings, chosen, address, onChoose }: ListProps) {
  const [wanted, want] = useState("all");
  const present = Object.entries(CLASSES).filter(([key]) =>
    findings.some((it) => classOf(it) === key),
  );
  const options = { all: "All", ...Object.fromEntries(present) };
  // A verdict may change while the job runs, and leave its class empty.
  const filter = wanted in options ? wanted : "all";
  const shown = findings.filter((it) => filter === "all" || classOf(it) === filter);
  return (
    <nav className="card findings" aria-label="Findings">
      {present.length > 1 && (
        <header>
          <Choice label="Verdict" options={options} value={filter} onChange={want} />
        </header>
      )}
      {grouped(shown).map(({ key, assumption, members }) => (
        <div key={key}>
          {assumption && (
            <p className="assumed">
              <b>Assumed:</b> {visible(assumption)}
            </p>
          )}
          {members.map((it) => (
            <Link key={it.id} to={address(it.id)} aria-current={it === chosen} onClick={onChoose}>
              <Badge plain {...findingLook(it)} />
              <strong>{it.kind ?? it.id}</strong>
              <small className="muted">{visible(`${it.function ?? ""} ${placeOf(it)}`)}</small>
            </Link>
          ))}
        </div>
      ))}
    </nav>
  );
}

function Judged({ job, progress }: { job: Job; progress: Progress }) {
  const wanted = useParams().finding;
  const view = useRef<HTMLDivElement>(null);
  // On a narrow screen the finding lies below the list.
  function reveal() {
    if (view.current && view.current.offsetWidth === view.current.parentElement?.offsetWidth)
      view.current.scrollIntoView();
  }
  const findings = grouped(progress.findings).flatMap((it) => it.members);
  const chosen = findings.find((it) => it.id === wanted);
  const base = `/jobs/${job.job_id}`;
  const address = (id: string) => `${base}/findings/${encodeURIComponent(id)}`;
  // With an address of its own, what is being read stays when a graver bug arrives.
  if (!wanted && findings[0]) return <Navigate replace to={address(findings[0].id)} />;
  if (!findings.length && progress.untriaged.length) return null;
  if (!findings.length)
    return (
      <div className="card">
        {isOpen(job) ? (
          <Empty title="No findings so far">
            A crash appears here as soon as it has been replayed.
          </Empty>
        ) : (
          <Empty title="No findings">
            That says nothing of code that never ran:{" "}
            <Link to={`${base}/coverage`}>see what was covered</Link>.
          </Empty>
        )}
      </div>
    );
  return (
    <div className="with-list">
      <List findings={findings} chosen={chosen} address={address} onChoose={reveal} />
      <div ref={view} className="chosen">
        {chosen ? (
          <FindingView key={chosen.id} finding={chosen} />
        ) : (
          <Empty title="This job has no such finding">Choose one from the list.</Empty>
        )}
      </div>
    </div>
  );
}

export function Findings() {
  const { job, progress } = useJob("Findings");
  return (
    <>
      <Untriaged job={job} progress={progress} />
      <Judged job={job} progress={progress} />
    </>
  );
}
