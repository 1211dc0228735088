import { useQueryClient } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router-dom";
import { api, hasStatus } from "../api/client";
import { useLive } from "../api/live";
import { ofId, usePendingApprovals, useProgress, useRecentApprovals } from "../api/queries";
import type { Approval } from "../api/types";
import { date, repoName, visible } from "../model/format";
import { approvalLook, editedPath, isOpen } from "../model/status";
import { Action } from "../parts/Action";
import { Badge, Card, Heading, useTitle } from "../parts/basics";
import { Diff } from "../parts/Diff";
import { Empty, Loaded } from "../parts/states";

/** The finding that an edit is for, and what has come of the edit. */
function Fate({ approval }: { approval: Approval }) {
  const { job_id: job, finding_id: id, status } = approval;
  const [progress] = useProgress(job).data ?? [];
  const finding = progress?.findings.find((it) => it.id === id);
  const isChecked = !!progress && status === "approved" && isOpen(progress) && !finding?.patch;
  useLive(job, isChecked);
  if (!finding) return null;
  const fate = finding.patch
    ? "The finding has a patch."
    : isChecked
      ? "The job goes on with it."
      : "No patch came of it.";
  return (
    <p>
      For{" "}
      <Link to={`/jobs/${job}/findings/${encodeURIComponent(id)}`}>
        {visible(`${finding.kind ?? id} in ${finding.function ?? "?"}`)}
      </Link>
      . {status === "approved" && fate}
    </p>
  );
}

function Edit({ approval }: { approval: Approval }) {
  const { approval_id: id, job_id: job, status, reason } = approval;
  const client = useQueryClient();
  const [isLate, setLate] = useState(false);
  async function decide(verb: "approve" | "deny") {
    try {
      await api.POST(`/api/approvals/{id}/${verb}`, ofId(id));
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      setLate(true);
    }
    await client.invalidateQueries({ queryKey: ["approvals"] });
  }
  return (
    <Card
      title={visible(editedPath(approval))}
      aside={
        <span role="status">
          <Badge {...approvalLook(approval)} />
        </span>
      }
    >
      <div className="padded">
        {reason && <p>The reason given: “{visible(reason)}”</p>}
        <p className="muted">
          <Link to={`/jobs/${job}`}>{visible(repoName(approval.repo))}</Link> ·{" "}
          {date(approval.created_at)}
        </p>
        <Fate approval={approval} />
      </div>
      <Diff text={approval.diff} name={editedPath(approval)} />
      {isLate && (
        <footer className="problem" role="alert">
          This edit had been decided already, so your choice changed nothing.
        </footer>
      )}
      {status === "pending" && !isLate && (
        <footer className="row">
          <span className="muted">It changes the job's own copy, and never your repository.</span>
          <span className="row">
            <Action icon={X} run={() => decide("deny")}>
              Deny
            </Action>
            <Action icon={Check} className="primary" run={() => decide("approve")}>
              Approve once
            </Action>
          </span>
        </footer>
      )}
    </Card>
  );
}

function Decided({ approval }: { approval: Approval }) {
  const [isUnfolded, setUnfolded] = useState(false);
  const path = editedPath(approval);
  return (
    <details className="frame" onToggle={(event) => setUnfolded(event.currentTarget.open)}>
      <summary>
        <Badge {...approvalLook(approval)} /> <code>{visible(path)}</code>{" "}
        <span className="muted">
          {visible(repoName(approval.repo))} · {approval.decided_at && date(approval.decided_at)}
        </span>
      </summary>
      <div className="padded">{isUnfolded && <Fate approval={approval} />}</div>
      <Diff text={approval.diff} name={path} />
    </details>
  );
}

const among = (list: Approval[], { approval_id: id }: Approval) =>
  list.find((it) => it.approval_id === id);

function Edits({ pending }: { pending: Approval[] }) {
  const recent = useRecentApprovals(pending).data ?? [];
  // An edit stays where it is once decided, so that no other slides under a click meant for it.
  const [shown, show] = useState<Approval[]>([]);
  const fresh = pending.filter((it) => !among(shown, it));
  if (fresh.length) show([...shown, ...fresh.reverse()]);
  const earlier = recent.filter((it) => it.status !== "pending" && !among(shown, it));
  return (
    <>
      {shown.map((it) => (
        <Edit key={it.approval_id} approval={among(recent, it) ?? it} />
      ))}
      {!pending.length && (
        <div className="card">
          <Empty title="No edit waits">
            An edit to a path in the fixer's <code>SHERPA_APPROVAL_REQUIRED_GLOBS</code> appears
            here. Finished patches are with the findings of <Link to="/">their tasks</Link>.
          </Empty>
        </div>
      )}
      {earlier.length > 0 && (
        <Card title="Earlier">
          {earlier.map((it) => (
            <Decided key={it.approval_id} approval={it} />
          ))}
        </Card>
      )}
    </>
  );
}

export function Approvals() {
  useTitle("Approvals");
  const pending = usePendingApprovals();
  return (
    <>
      <Heading title="Approvals" about="An approval holds for exactly the edit shown, once." />
      <Loaded query={pending}>{(items) => <Edits pending={items} />}</Loaded>
    </>
  );
}
