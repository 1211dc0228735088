import { isOutage, useTrouble } from "../api/client";
import { useSystem } from "../api/queries";
import type { System } from "../api/types";
import { count, duration, number } from "../model/format";
import { NODES, type Look } from "../model/status";
import { Badge, Card, NumbersHead } from "../parts/basics";
import { Loaded } from "../parts/states";

function loadOf({ queue, workers }: System) {
  const steps = (node: string, running: boolean) =>
    queue
      .filter((row) => row.node === node && (row.status === "running") === running)
      .reduce((sum, row) => sum + row.count, 0);
  return NODES.map(({ node, usual }) => ({
    node,
    usual,
    workers: workers.items.filter((worker) => worker.nodes.includes(node)).length,
    waiting: steps(node, false),
    running: steps(node, true),
  })).filter((row) => row.usual || row.workers || row.waiting);
}

/** A node may be scaled to zero, so having no worker matters only once a step waits for it. */
const starved = (system: System) => loadOf(system).filter((row) => row.waiting && !row.workers);

function health(system: System): Look {
  if (starved(system).length) return { label: "Needs workers", tone: "warn" };
  return system.workers.max
    ? { label: "Healthy", tone: "good" }
    : { label: "No workers", tone: "neutral" };
}

function Load({ system }: { system: System }) {
  const lacking = starved(system).map((row) => row.node);
  return (
    <>
      {lacking.length > 0 && (
        <p className="padded">
          Steps wait for {lacking.join(", ")}, which no worker runs. Start one.
        </p>
      )}
      <table className="table dense">
        <NumbersHead first="Node" numbers={["Workers", "Running", "Waiting"]} />
        <tbody>
          {loadOf(system).map((row) => (
            <tr key={row.node}>
              <th scope="row">
                <code>{row.node}</code>
              </th>
              {[row.workers, row.running, row.waiting].map((value, column) => (
                <td key={column} className={value ? "number" : "number muted"}>
                  {number(value)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <footer className="muted">
        {count(system.jobs.running, "job")} running, {number(system.jobs.queued)} queued
        <br />
        Sherpa {system.version}, up {duration(Math.round(system.uptime_sec))}
      </footer>
    </>
  );
}

export function SystemCard() {
  const system = useSystem();
  const away = isOutage(useTrouble());
  const look = away
    ? ({ label: "Offline", tone: "warn" } as const)
    : system.data && health(system.data);
  return (
    <Card title="System" aside={look && <Badge {...look} />}>
      <Loaded query={system}>{(data) => <Load system={data} />}</Loaded>
    </Card>
  );
}
