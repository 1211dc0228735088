import { Download } from "lucide-react";
import { asJson, asText, downloadFolders, useFile, type Shelf } from "../api/files";
import { leftOut } from "../model/coverage";
import { count, visible } from "../model/format";
import { Action } from "../parts/Action";
import { Card, Scroller } from "../parts/basics";
import { Empty, Loaded } from "../parts/states";

/** Rows of fuzz/targets.json and fuzz/constraints.json. */
interface Target {
  api: string;
  build_target?: string;
  source?: string;
}
interface Constraint {
  operation: string;
  rule: string;
  because?: string;
}

const asLeftOut = (bytes: Uint8Array) => leftOut(asText(bytes));

function asHarnesses(bytes: Uint8Array) {
  const harnesses = new Map<string, Set<string>>();
  for (const { api, build_target: name = api, source } of asJson(bytes) as Target[])
    harnesses.set(
      name,
      (harnesses.get(name) ?? new Set<string>()).add(source ? `its own choice, in ${source}` : api),
    );
  return [...harnesses].map(([name, calls]) => [name, [...calls].join(", ")] as const);
}

const asTurnedOff = (bytes: Uint8Array) =>
  (asJson(bytes) as Constraint[])
    .filter((it) => it.rule.toLowerCase() === "off")
    .map((it) => ({
      name: it.operation,
      place: "",
      reason: `turned off in a trial: ${it.because ?? ""}`,
    }));

function Table({ columns, rows }: { columns: string[]; rows: (readonly string[])[] }) {
  return (
    <Scroller label={columns.join(", ")} className="bounded">
      <table className="table">
        <thead>
          <tr>
            {columns.map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([name = "", ...cells], index) => (
            <tr key={index}>
              <th scope="row">
                <code>{visible(name)}</code>
              </th>
              {cells.map((cell, column) => (
                <td key={column}>{visible(cell)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}

export function Harnesses({ shelf }: { shelf: Shelf }) {
  const harnesses = useFile(shelf, "fuzz/targets.json", asHarnesses);
  const download = harnesses.data && (
    <Action
      icon={Download}
      run={() => downloadFolders(shelf.id, ["fuzz"], ["fuzz/corpus", "fuzz/out"], "harnesses.zip")}
    >
      Download harnesses
    </Action>
  );
  return (
    <Card title="Harnesses" aside={download}>
      <Loaded query={harnesses}>
        {(rows) =>
          rows ? (
            <Table columns={["Fuzzer", "Calls"]} rows={rows} />
          ) : (
            <Empty title="None yet">They are planned once the library has been built.</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

export function LeftOut({ shelf }: { shelf: Shelf }) {
  const planned = useFile(shelf, "fuzz/PLAN.md", asLeftOut).data;
  const turnedOff = useFile(shelf, "fuzz/constraints.json", asTurnedOff).data ?? [];
  if (!planned) return null;
  const rows = [...planned, ...turnedOff].map((it) => [it.name, it.place, it.reason]);
  return (
    <Card title="Left out" aside={<span className="muted">{count(rows.length, "function")}</span>}>
      {rows.length ? (
        <Table columns={["Function", "Declared at", "Because"]} rows={rows} />
      ) : (
        <p className="padded muted">The harnesses call every public function.</p>
      )}
    </Card>
  );
}
