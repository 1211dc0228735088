/** A job's output folder. Links cannot carry the token, so downloads pass through memory. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { strToU8, zipSync, type Zippable } from "fflate";
import { api, body, hasStatus } from "./client";
import { readLog } from "./queries";
import type { Listing } from "./types";

const MAX_SHOWN_BYTES = 32 << 20;
const MAX_DOWNLOAD_BYTES = 512 << 20;
const MISSING_POLL_MS = 2000;
const UNIX = 3;

const tooLarge = (what: string, limit: number) =>
  new Error(`${what} is over ${limit >> 20} MiB. Take it from the job's output folder.`);

async function readFile(id: string, path: string, limit: number) {
  const params = { path: { id, path } };
  const { response } = await api.GET("/api/task/{id}/files/{path}", { params, parseAs: "stream" });
  if (Number(response.headers.get("Content-Length")) > limit) {
    await response.body?.cancel();
    throw tooLarge(path, limit);
  }
  return new Uint8Array(await response.arrayBuffer());
}

export const asText = (bytes: Uint8Array) => new TextDecoder().decode(bytes);
export const asJson = (bytes: Uint8Array): unknown => JSON.parse(asText(bytes));

export interface Shelf {
  id: string;
  /** Changes when the job may have written its files again. */
  version: string;
  /** While the job runs, a file that is missing may yet be written. */
  open: boolean;
}

/** A file as `parse` reads it, or null if there is none. One path always has the same `parse`. */
export const useFile = <T>(shelf: Shelf, path: string, parse: (bytes: Uint8Array) => T) =>
  useQuery({
    queryKey: ["file", shelf.id, path, shelf.version],
    queryFn: async () => {
      try {
        return parse(await readFile(shelf.id, path, MAX_SHOWN_BYTES));
      } catch (error) {
        if (hasStatus(error, 404)) return null;
        throw error;
      }
    },
    placeholderData: (earlier, query) =>
      query?.queryKey[2] === path ? keepPreviousData(earlier) : undefined,
    structuralSharing: false,
    staleTime: Infinity,
    refetchInterval: (query) => shelf.open && query.state.data === null && MISSING_POLL_MS,
  });

async function list(id: string, path: string) {
  const reply = api.GET("/api/task/{id}/files/{path}", { params: { path: { id, path } } });
  return body(reply as Promise<{ data?: Listing }>);
}

function save(name: string, parts: BlobPart[]) {
  const link = document.createElement("a");
  // Whatever the bytes are, the browser must not take them for a page of this origin.
  link.href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export async function downloadFile(id: string, path: string, name: string) {
  save(name, [await readFile(id, path, MAX_DOWNLOAD_BYTES)]);
}

export async function downloadLog(id: string) {
  const parts = [];
  for (let after = 0, more = true; more;) {
    const page = await readLog(id, after);
    const marked = page.lines.map(
      ({ at, level, line }) => `${new Date(at * 1000).toISOString()} ${level.padEnd(5)} ${line}\n`,
    );
    parts.push(marked.join(""));
    after = page.lines.at(-1)?.id ?? after;
    more = page.more;
  }
  save(`${id}.log`, parts);
}

const withMode = (mode: number) => ({ os: UNIX, attrs: mode * 2 ** 16 });

/** Zips the folders under their paths in the job, less `without` and the files that are withheld. */
export async function downloadFolders(
  id: string,
  folders: string[],
  without: string[],
  name: string,
  readme?: string,
) {
  const archive: Zippable = readme ? { "README.md": [strToU8(readme), withMode(0o100644)] } : {};
  const waiting = [...folders];
  const leftOut = new Set(without);
  let size = 0;
  for (const folder of waiting) {
    const { items, links, withheld = [] } = await list(id, folder);
    for (const path of withheld) leftOut.add(path);
    for (const link of links.filter((it) => !leftOut.has(it.path)))
      archive[link.path] = [strToU8(link.target), withMode(0o120777)];
    for (const entry of items) {
      if (leftOut.has(entry.path)) continue;
      if (entry.type === "folder") {
        waiting.push(entry.path);
        continue;
      }
      size += entry.size;
      if (size > MAX_DOWNLOAD_BYTES) throw tooLarge(name, MAX_DOWNLOAD_BYTES);
      archive[entry.path] = [
        await readFile(id, entry.path, MAX_DOWNLOAD_BYTES),
        withMode(entry.executable ? 0o100755 : 0o100644),
      ];
    }
  }
  save(name, [new Uint8Array(zipSync(archive, { level: 1 }))]);
}
