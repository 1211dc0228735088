/** Readers of coverage/lcov.info and fuzz/PLAN.md. No I/O. */
import type { Covered } from "../api/types";

export interface FileRow {
  file: string;
  branches: Covered;
  lines: Covered;
}

export interface FunctionRow {
  name: string;
  file: string;
  line: number;
  calls: number;
  branches: Covered;
}

export interface LineMark {
  hits: number;
  branches: Covered;
}

export interface Trace {
  functions: FunctionRow[];
  marks: Map<string, Map<number, LineMark>>;
}

const rows = (record: string, pattern: RegExp) =>
  [...record.matchAll(pattern)].map(([, first = "", second = ""]) => [first, second] as const);

function marksOf(record: string) {
  const marks = new Map<number, LineMark>();
  for (const [line, hits] of rows(record, /^DA:(\d+),(\d+)/gm))
    marks.set(Number(line), { hits: Number(hits), branches: { covered: 0, total: 0 } });
  for (const [line, taken] of rows(record, /^BRDA:(\d+),.*,([\d-]+)$/gm)) {
    const branches = marks.get(Number(line))?.branches;
    if (!branches) continue;
    branches.total++;
    if (Number(taken) > 0) branches.covered++;
  }
  return marks;
}

/** A static function's symbol starts with its file. Of a C++ symbol, the leading names are read. */
function nameOf(symbol: string) {
  const own = symbol.replace(/^.*[:;]/, "");
  let rest = own.replace(/^_ZN?K?L?(?=\d)/, "");
  const names = [];
  while (rest !== own && /^\d/.test(rest)) {
    const length = parseInt(rest);
    const start = String(length).length;
    names.push(rest.slice(start, start + length));
    rest = rest.slice(start + length).replace(/^L(?=\d)/, "");
  }
  if (/^[CD]\d/.test(rest) && names.length)
    names.push((rest[0] === "D" ? "~" : "") + String(names.at(-1)));
  else if (/^[a-z]{2}E/i.test(rest) && names.length && rest[0] !== "E") names.push("operator");
  return names.join("::") || own;
}

/** The record does not say where a function ends, so it has the branches up to the next one. */
function functionsOf(file: string, record: string, marks: Map<number, LineMark>) {
  const calls = new Map(rows(record, /^FNDA:(\d+),(.*)$/gm).map(([n, name]) => [name, Number(n)]));
  const starts = new Map<number, FunctionRow>();
  for (const [start, symbol] of rows(record, /^FN:(\d+),(.*)$/gm)) {
    const line = Number(start);
    const blank = {
      name: nameOf(symbol),
      file,
      line,
      calls: 0,
      branches: { covered: 0, total: 0 },
    };
    const row = starts.get(line) ?? blank;
    row.calls += calls.get(symbol) ?? 0;
    starts.set(line, row);
  }
  let current: FunctionRow | undefined;
  for (const [line, { branches }] of marks) {
    current = starts.get(line) ?? current;
    if (!current) continue;
    current.branches.covered += branches.covered;
    current.branches.total += branches.total;
  }
  return [...starts.values()];
}

const missing = ({ covered, total }: Covered) => total - covered;

export function readTrace(lcov: string): Trace {
  const marks: Trace["marks"] = new Map();
  const functions = lcov.split("end_of_record").flatMap((record) => {
    const file = /^SF:(.*)$/m.exec(record)?.[1];
    if (!file) return [];
    const own = marksOf(record);
    marks.set(file, own);
    return functionsOf(file, record, own);
  });
  functions.sort((a, b) => missing(b.branches) - missing(a.branches) || a.calls - b.calls);
  return { functions, marks };
}

export const mostUnrunFirst = (files: FileRow[]) =>
  [...files].sort(
    (a, b) => missing(b.branches) - missing(a.branches) || missing(b.lines) - missing(a.lines),
  );

function plainCell(cell: string) {
  const code = /^(`+) ?(.*?) ?\1$/.exec(cell);
  return code?.[2] ?? cell.replace(/\\(.)|&lt;/g, (_, escaped?: string) => escaped ?? "<");
}

/** The rows of the plan's table "Left out". */
export function leftOut(plan: string) {
  const section = /^## Left out\s*$(.*?)(?=^## |(?!.))/ms.exec(plan)?.[1] ?? "";
  const lines = section.split("\n").filter((line) => line.startsWith("|"));
  return lines.slice(2).map((line) => {
    const [, name = "", place = "", reason = ""] = line
      .split(/(?<!\\)\|/)
      .map((it) => plainCell(it.trim()));
    return { name, place, reason };
  });
}
