import { asJson, useFile, type Shelf } from "../api/files";
import { count, sentence, visible } from "../model/format";
import { Card } from "../parts/basics";

interface Part {
  function: string;
  file: string;
  branches: number;
  cause: string;
  edit: string;
}

const asParts = (bytes: Uint8Array) => (asJson(bytes) as { unreached?: Part[] }).unreached ?? [];

export function Unreached({ shelf }: { shelf: Shelf }) {
  const parts = useFile({ ...shelf, open: false }, "run_summary.json", asParts).data;
  if (!parts?.length) return null;
  return (
    <Card title="The largest code that never ran">
      <ul className="records">
        {parts.map((it) => (
          <li key={`${it.file} ${it.function}`}>
            <span className="story">
              <span>
                <code>{visible(it.function)}</code>{" "}
                <span className="muted">{visible(it.file)}</span>
              </span>
              <span>{visible([it.cause, it.edit].filter(Boolean).map(sentence).join(" "))}</span>
            </span>
            <span className="number">{count(it.branches, "branch", "branches")}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
