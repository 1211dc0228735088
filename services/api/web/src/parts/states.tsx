/** Loading, empty, offline and failed: each says what to do next. */
import type { UseQueryResult } from "@tanstack/react-query";
import { Component, type ReactNode } from "react";
import { Link } from "react-router-dom";
import { hasStatus, isOutage } from "../api/client";
import { sentence } from "../model/format";
import type { Tone } from "../model/status";
import { ToneIcon } from "./basics";

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      <div className="muted">{children}</div>
    </div>
  );
}

export function Notice(props: { tone: Tone; title: string; children?: ReactNode }) {
  return (
    <div className={`notice ${props.tone}`} role={props.tone === "bad" ? "alert" : "status"}>
      <ToneIcon tone={props.tone} />
      <div>
        <strong>{props.title}</strong>
        {props.children}
      </div>
    </div>
  );
}

export function NotFound({ title }: { title: string }) {
  return (
    <Empty title={title}>
      Check the address, or find the task in <Link to="/">the list of tasks</Link>. The server may
      have deleted an old one.
    </Empty>
  );
}

export function Gone({ what }: { what: string }) {
  return (
    <Empty title={`${what} is not there`}>
      The job's output folder may have been moved or deleted.
    </Empty>
  );
}

type Query<T> = Pick<UseQueryResult<T>, "data" | "error" | "failureReason"> & {
  refetch: () => unknown;
};

/** What is known stays on screen through an outage. A task that has gone does not. */
export function Loaded<T>({
  query,
  missing = "No task or job has this id",
  children,
}: {
  query: Query<T>;
  missing?: string;
  children: (data: T) => ReactNode;
}) {
  if (hasStatus(query.error, 404)) return <NotFound title={missing} />;
  if (query.data !== undefined)
    return (
      <>
        {query.error && !hasStatus(query.error, 401) && (
          <Notice tone="warn" title="This could not be refreshed, and may be out of date">
            <p>{sentence(query.error.message)}</p>
          </Notice>
        )}
        {children(query.data)}
      </>
    );
  if (hasStatus(query.error, 401)) return <Empty title="This needs the API's token" />;
  if (query.error)
    return (
      <Empty title="This could not be loaded">
        <p>{sentence(query.error.message)}</p>
        <button onClick={() => query.refetch()}>Try again</button>
      </Empty>
    );
  if (isOutage(query.failureReason))
    return <Empty title="Waiting for the API">This will load as soon as it answers.</Empty>;
  return (
    <p className="empty muted loading" role="status">
      Loading…
    </p>
  );
}

/** Some files are the user's to edit, and one of another shape must not blank the console. */
export class Guard extends Component<{ path: string; children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override componentDidUpdate({ path }: { path: string }) {
    if (this.state.error && path !== this.props.path) this.setState({ error: undefined });
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Empty title="This page could not be shown">
        {sentence(this.state.error.message)} A file in the job's output folder may be damaged.
        Reload, or read that folder directly.
      </Empty>
    );
  }
}
