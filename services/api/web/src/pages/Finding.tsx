import { Download } from "lucide-react";
import { useRef, useState } from "react";
import { Link } from "react-router-dom";
import { asJson, asText, downloadFile, downloadFolders, useFile, type Shelf } from "../api/files";
import type { Finding } from "../api/types";
import { usePendingApprovals } from "../api/queries";
import {
  bundleReadme,
  findingLook,
  hexDump,
  placeOf,
  proseOf,
  reproduceCommand,
  type Detail,
  type Frame,
} from "../model/findings";
import { count, sentence, shellWord, visible } from "../model/format";
import { Action, Command, CopyButton } from "../parts/Action";
import { Badge, Card, Choice, Preformatted, Scroller } from "../parts/basics";
import { Diff } from "../parts/Diff";
import { Gone, Loaded } from "../parts/states";
import { Decision } from "./Decision";
import { useJob } from "./JobFrame";

const SHOWN_INPUT_BYTES = 4096;
const OPEN_FRAMES = 2;
const STACKS = { stack: "Stack", freed: "Freed at", allocated: "Allocated at" };
const SETTLEMENTS = [
  ["if_true", "it holds"],
  ["if_false", "it does not hold"],
] as const;

const asBytes = (bytes: Uint8Array) => bytes;
const asDetail = (bytes: Uint8Array) => asJson(bytes) as Detail;
const asReason = (bytes: Uint8Array) => proseOf(asText(bytes));

interface Props {
  finding: Finding;
  shelf: Shelf;
  dir: string;
}

const gone = <Gone what="This file" />;

function Program({ finding, shelf }: Props) {
  const program = useFile(shelf, finding.program, asText);
  const shown = useRef<HTMLPreElement>(null);
  const name = finding.program.replace(/.*\//, "");
  const buttons = (
    <div className="row">
      {program.data && <CopyButton label="the program" text={program.data} shown={shown} />}
      <Action icon={Download} run={() => downloadFile(shelf.id, finding.program, name)}>
        Download program
      </Action>
    </div>
  );
  return (
    <Card title="Program" aside={buttons}>
      <Loaded query={program}>
        {(text) =>
          text ? (
            <Scroller label={name} className="bounded">
              <pre ref={shown}>{visible(text)}</pre>
            </Scroller>
          ) : (
            gone
          )
        }
      </Loaded>
      <footer className="muted">It has been compiled, and crashes in the same way.</footer>
    </Card>
  );
}

function Assumption({ finding }: Props) {
  return (
    <Card title="Assumption">
      <div className="padded stack">
        <p>{visible(finding.assumption)}</p>
        {SETTLEMENTS.filter(([key]) => finding[key]).map(([key, condition]) => (
          <div key={key}>
            <p className="muted">
              If {condition}, add to <code>constraints</code> in <code>.sherpa.yaml</code>:
            </p>
            <Command label={`the line for when ${condition}`} text={`- ${finding[key]}`} />
          </div>
        ))}
      </div>
      <footer className="muted">
        If it holds, this is a bug. Until then it is not counted as one, and gets no patch.
      </footer>
    </Card>
  );
}

function FrameView({ frame, open }: { frame: Frame; open: boolean }) {
  const title = (
    <>
      <code>{visible(frame.function)}</code>{" "}
      <span className="muted">{visible(placeOf(frame))}</span>{" "}
      {frame.owner !== "library" && <Badge plain tone="neutral" label={frame.owner} />}
    </>
  );
  if (!frame.source.length) return <p className="frame">{title}</p>;
  return (
    <details className="frame" open={open}>
      <summary>{title}</summary>
      <Scroller label={`Source of ${frame.function}`}>
        <table className="code">
          <tbody>
            {frame.source.map(({ line, text }) => (
              <tr
                key={line}
                className={line === frame.line ? "removed" : ""}
                aria-current={line === frame.line}
              >
                <td className="gutter">{line}</td>
                <td>{visible(text)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
    </details>
  );
}

/** For an output folder that has no finding.json. */
function WrittenReport({ shelf, dir }: Props) {
  const page = useFile(shelf, `${dir}/crash_info.md`, asText);
  const stack = (text: string) =>
    (/^## Stack\s+(.*?)^## /ms.exec(text)?.[1] ?? text).replace(/^```.*\n/gm, "");
  return (
    <Card title="Stack">
      <Loaded query={page}>
        {(text) => (text ? <Preformatted label="Stack" text={stack(text)} /> : gone)}
      </Loaded>
    </Card>
  );
}

function Stacks({ detail }: { detail: Detail }) {
  const [shown, show] = useState("stack");
  const present = Object.entries(STACKS).filter(
    ([key]) => detail[key as keyof typeof STACKS].length,
  );
  const options = { ...Object.fromEntries(present), report: "Sanitizer" };
  const frames = shown in STACKS ? detail[shown as keyof typeof STACKS] : [];
  const telling = frames.filter((frame) => frame.source.length).slice(0, OPEN_FRAMES);
  return (
    <Card
      title="Stack"
      aside={<Choice label="Which stack" options={options} value={shown} onChange={show} />}
    >
      {frames.map((frame, index) => (
        <FrameView key={`${shown} ${index}`} frame={frame} open={telling.includes(frame)} />
      ))}
      {!frames.length && <Preformatted label="The sanitizer's report" text={detail.report} />}
    </Card>
  );
}

function Bytes({ shelf, path, title }: { shelf: Shelf; path: string; title: string }) {
  const input = useFile(shelf, path, asBytes);
  const [form, setForm] = useState("hex");
  const forms = { hex: "Hex", text: "Text" };
  return (
    <Card
      title={title}
      aside={
        <Choice
          label={`Show the ${title.toLowerCase()} as`}
          options={forms}
          value={form}
          onChange={setForm}
        />
      }
    >
      <Loaded query={input}>
        {(bytes) => {
          if (!bytes) return gone;
          const start = bytes.subarray(0, SHOWN_INPUT_BYTES);
          return (
            <>
              <Preformatted label={title} text={form === "hex" ? hexDump(start) : asText(start)} />
              <footer className="muted">
                {count(bytes.length, "byte")}
                {start.length < bytes.length &&
                  `. Only the first ${start.length} are shown; the download has all.`}
              </footer>
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}

function NoPatch({ finding, shelf, dir }: Props) {
  const waits = usePendingApprovals().data?.some(
    (it) => it.job_id === shelf.id && it.finding_id === finding.id,
  );
  const reason = useFile(shelf, `${dir}/fix_summary.md`, asReason).data;
  return (
    <Card title="Patch">
      <p className="padded lines">
        {waits ? (
          <Link to="/approvals">An edit waits for your approval.</Link>
        ) : (
          visible(reason ?? (shelf.open ? "There is none so far." : "There is none."))
        )}
      </p>
      <footer className="muted">
        After an edit of your own under the bundle's <code>src/</code>, the command above rebuilds
        the library and replays the input.
      </footer>
    </Card>
  );
}

function PatchView({
  shelf,
  id,
  patch,
}: {
  shelf: Shelf;
  id: string;
  patch: NonNullable<Finding["patch"]>;
}) {
  const diff = useFile({ ...shelf, version: JSON.stringify(patch) }, patch.path, asText);
  const download = (
    <Action icon={Download} run={() => downloadFile(shelf.id, patch.path, `${id}.patch`)}>
      Download patch
    </Action>
  );
  return (
    <Card title="Patch" aside={download}>
      <Loaded query={diff}>{(text) => (text ? <Diff text={text} /> : gone)}</Loaded>
      <footer className="stack">
        <ul className="row" aria-label="Checks">
          {patch.checks.map(({ name, result }) => (
            <li key={name}>
              <Badge
                tone={result === "passed" ? "good" : "neutral"}
                label={`${name}: ${result.replace("_", " ")}`}
              />
            </li>
          ))}
        </ul>
        <p className="muted">
          Proposed by a {patch.source}. The checks do not prove it right: review it, then apply it
          at the repository's root.
        </p>
        <Command
          label="the command to apply the patch"
          text={`git apply ${shellWord(`${id}.patch`)}`}
        />
      </footer>
    </Card>
  );
}

function Downloads({ finding, shelf, dir, hasDocument }: Props & { hasDocument: boolean }) {
  const bundle = () =>
    downloadFolders(
      shelf.id,
      [dir, "fuzz", "src"],
      ["fuzz/corpus", "fuzz/out", "src/.git"],
      `${finding.id}.zip`,
      bundleReadme(dir),
    );
  return (
    <div className="row">
      {(hasDocument ? ["input", "document"] : ["input"]).map((name) => (
        <Action
          key={name}
          icon={Download}
          run={() => downloadFile(shelf.id, `${dir}/${name}`, `${finding.id}.${name}`)}
        >
          Download {name}
        </Action>
      ))}
      <Action icon={Download} run={bundle}>
        Download bundle
      </Action>
    </div>
  );
}

/** The finding as Markdown. */
function Report({ shelf, dir }: Props) {
  const page = useFile(shelf, `${dir}/crash_info.md`, asText).data;
  const shown = useRef<HTMLPreElement>(null);
  if (!page) return null;
  return (
    <details className="frame">
      <summary>A report for a bug tracker</summary>
      <div className="padded row">
        <CopyButton label="the report" text={page} shown={shown} />
      </div>
      <Scroller label="The report" className="bounded">
        <pre ref={shown}>{visible(page)}</pre>
      </Scroller>
    </details>
  );
}

export function FindingView({ finding }: { finding: Finding }) {
  const { job, shelf } = useJob("Findings");
  const dir = finding.dir ?? `findings/${finding.id}`;
  const props = {
    finding,
    dir,
    shelf: { ...shelf, version: `${shelf.version} ${finding.verdict}` },
  };
  const detail = useFile(props.shelf, `${dir}/finding.json`, asDetail);
  // A finding is written whole, so a document that is missing is not waited for.
  const written = { ...props.shelf, open: false };
  const hasDocument = !!useFile(written, `${dir}/document`, asBytes).data;
  const facts = {
    Where: placeOf(finding),
    Weakness: finding.cwe,
    Fuzzer: finding.fuzzer,
    Seen:
      count(finding.hits, "time") +
      (finding.known && !finding.provenance ? ", and in the baseline" : ""),
  };
  return (
    <div className="stack">
      <Card
        title={visible(
          `${finding.kind ?? finding.id}${finding.function ? ` in ${finding.function}` : ""}`,
        )}
        aside={<Badge plain {...findingLook(finding)} />}
      >
        <div className="padded stack">
          <p>
            {detail.data && sentence(detail.data.meaning)}{" "}
            {finding.reason && visible(sentence(finding.reason))}
          </p>
          <dl className="facts">
            {Object.entries(facts).map(([name, value]) => (
              <div key={name}>
                <dt className="muted">{name}</dt>
                <dd>{typeof value === "string" && value ? visible(value) : "–"}</dd>
              </div>
            ))}
          </dl>
          <Downloads {...props} hasDocument={hasDocument} />
          <div>
            <p className="muted">To see it crash, unpack the bundle and run there:</p>
            <Command label="the command to reproduce" text={reproduceCommand(dir)} />
          </div>
        </div>
        <Report {...props} />
      </Card>
      {finding.program && <Program {...props} />}
      {finding.assumption && <Assumption {...props} />}
      <Decision job={job} finding={finding} />
      <Loaded query={detail}>
        {(data) => (data ? <Stacks detail={data} /> : <WrittenReport {...props} />)}
      </Loaded>
      {finding.patch ? (
        <PatchView shelf={shelf} id={finding.id} patch={finding.patch} />
      ) : (
        finding.verdict === "bug" && <NoPatch {...props} />
      )}
      {hasDocument && <Bytes shelf={written} path={`${dir}/document`} title="Document" />}
      <Bytes shelf={props.shelf} path={`${dir}/input`} title="Input" />
    </div>
  );
}
