import type { Finding } from "../api/types";
import { shellWord } from "./format";
import type { Look, Tone } from "./status";

/** The parts of findings/<id>/finding.json that are shown. docs/output.md describes the file. */
export interface Detail {
  meaning: string;
  report: string;
  stack: Frame[];
  freed: Frame[];
  allocated: Frame[];
}

export interface Frame {
  function: string;
  file: string;
  line: number;
  owner: "system" | "harness" | "library";
  source: { line: number; text: string }[];
}

/** Gravest first. */
const VERDICTS: Record<Finding["verdict"], Look> = {
  bug: { label: "Bug", tone: "bad" },
  possible: { label: "Possible", tone: "warn" },
  harness_error: { label: "Harness error", tone: "neutral" },
  unreproducible: { label: "Unreproducible", tone: "neutral" },
  suppressed: { label: "Suppressed", tone: "neutral" },
};

const SEVERITIES: Record<string, Tone> = { high: "bad", medium: "warn", low: "neutral" };

export function findingLook({ verdict, severity }: Finding): Look {
  if (verdict === "possible" && severity) return { label: `Possible · ${severity}`, tone: "warn" };
  if (verdict !== "bug" || !severity) return VERDICTS[verdict];
  return { label: `Bug · ${severity}`, tone: SEVERITIES[severity] ?? "neutral" };
}

function rank(table: object, key = "") {
  const keys = Object.keys(table);
  return keys.includes(key) ? keys.indexOf(key) : keys.length;
}

const gravestFirst = (findings: Finding[]) =>
  [...findings].sort(
    (a, b) =>
      rank(VERDICTS, a.verdict) - rank(VERDICTS, b.verdict) ||
      rank(SEVERITIES, a.severity) - rank(SEVERITIES, b.severity),
  );

export const CLASSES = { bug: "Bugs", possible: "Possible", other: "Others" };

export const classOf = ({ verdict }: Finding) =>
  verdict === "bug" || verdict === "possible" ? verdict : "other";

/** Gravest first: the bugs, the possible ones under each assumption, and the rest. */
export function grouped(findings: Finding[]) {
  const groups = new Map<string, Finding[]>();
  for (const it of gravestFirst(findings)) {
    const key = `${classOf(it)} ${it.assumption}`;
    groups.set(key, [...(groups.get(key) ?? []), it]);
  }
  return [...groups].map(([key, members]) => ({
    key,
    assumption: members[0]?.assumption,
    members,
  }));
}

export const verdictCount = (findings: Finding[], verdict: Finding["verdict"]) =>
  findings.filter((it) => it.verdict === verdict).length;

export const placeOf = ({ file, line }: { file?: string | null; line?: number | null }) =>
  file && line ? `${file}:${line}` : (file ?? "");

/** One of Sherpa's Markdown pages, less its headings, blank lines and escapes. */
export const proseOf = (page: string) =>
  page
    .replace(/^(#.*)?\n/gm, "")
    .replace(/\\([^\w\s]|_)/g, "$1")
    .trimEnd();

export const reproduceCommand = (dir: string) => `sherpa reproduce ${shellWord(dir)}`;

export const bundleReadme = (dir: string) => `# A finding of Sherpa's

\`${dir}/crash_info.md\` describes it. \`src/\` is the library as it was fuzzed, and \`fuzz/\`
has the harnesses with their build. To build them in a sandbox and replay the crash, run this here:

    ${reproduceCommand(dir)}

It exits with 1 while the input crashes, and with 0 once you have mended the fault in \`src/\`.
`;

const BYTES_A_ROW = 16;

export function hexDump(bytes: Uint8Array) {
  const rows = [];
  for (let at = 0; at < bytes.length; at += BYTES_A_ROW) {
    const row = [...bytes.subarray(at, at + BYTES_A_ROW)];
    const hex = row.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const text = row.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : "·"));
    rows.push(
      `${at.toString(16).padStart(4, "0")}  ${hex.padEnd(BYTES_A_ROW * 3)} ${text.join("")}`,
    );
  }
  return rows.join("\n");
}
