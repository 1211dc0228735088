import { useQueryClient } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router-dom";
import { api, hasStatus } from "../api/client";
import { ofId, usePendingApprovals, useRecentApprovals } from "../api/queries";
import type { Approval } from "../api/types";
import { date, repoName, visible } from "../model/format";
import { APPROVALS } from "../model/status";
import { Action } from "../parts/Action";
import { Badge, Card, Heading, useTitle } from "../parts/basics";
import { Diff } from "../parts/Diff";
import { Empty, Loaded } from "../parts/states";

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
      title={visible(approval.path)}
      aside={
        <span role="status">
          <Badge {...APPROVALS[status]} />
        </span>
      }
    >
      <div className="padded">
        {reason && <p>The reason given: “{visible(reason)}”</p>}
        <p className="muted">
          <Link to={`/jobs/${job}`}>{visible(repoName(approval.repo))}</Link> ·{" "}
          {date(approval.created_at)}
        </p>
      </div>
      <Diff text={approval.diff} />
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

function Decided({ approvals }: { approvals: Approval[] }) {
  return (
    <Card title="Decided">
      {approvals.map(({ approval_id: id, status, path, repo, diff, decided_at: at }) => (
        <details key={id} className="frame">
          <summary>
            <Badge {...APPROVALS[status]} /> <code>{visible(path)}</code>{" "}
            <span className="muted">
              {visible(repoName(repo))} · {at && date(at)}
            </span>
          </summary>
          <Diff text={diff} />
        </details>
      ))}
    </Card>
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
      {earlier.length > 0 && <Decided approvals={earlier} />}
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
