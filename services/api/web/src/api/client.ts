/** The only door to the network. It adds the token, and notes whether the API answers. */
import createClient from "openapi-fetch";
import { useSyncExternalStore } from "react";
import { recall, remember } from "../model/memory";
import type { paths } from "./schema";

/** What a proxy, or an API without its database, answers. 0 is no answer at all. */
const OUTAGES = [0, 502, 503, 504];
/** For the answer to begin. A stream or a download may then take as long as it needs. */
const PATIENCE_MS = 30_000;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]) {
  return error instanceof ApiError && statuses.includes(error.status);
}

export const isOutage = (error: unknown) => hasStatus(error, ...OUTAGES);

let token = recall("token", "");
let trouble: ApiError | null = null;
const listeners = new Set<() => void>();

function setTrouble(error: ApiError | null) {
  if (trouble?.message === error?.message) return;
  trouble = error;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** The outage or the want of a token that stands in the way of every request, if there is one. */
export const useTrouble = () => useSyncExternalStore(subscribe, () => trouble);

async function refusal(response: Response) {
  const body = (await response.json().catch(() => null)) as { detail?: string } | null;
  return new ApiError(response.status, body?.detail ?? `The server answers ${response.status}.`);
}

/** Resolves only to a success. */
async function send(request: Request) {
  const offered = token;
  if (offered) request.headers.set("Authorization", `Bearer ${offered}`);
  const impatience = new AbortController();
  const timer = setTimeout(() => impatience.abort(), PATIENCE_MS);
  const signal = AbortSignal.any([request.signal, impatience.signal]);
  const response = await fetch(request, { signal })
    .catch((error: unknown) => {
      if (request.signal.aborted) throw error;
      return null;
    })
    .finally(() => clearTimeout(timer));
  if (response?.ok) {
    setTrouble(null);
    return response;
  }
  const error = response ? await refusal(response) : new ApiError(0, "The API does not answer.");
  if (offered === token) setTrouble(hasStatus(error, 401, ...OUTAGES) ? error : null);
  throw error;
}

export const api = createClient<paths>({ fetch: send });

export async function body<T>(reply: Promise<{ data?: T }>) {
  return (await reply).data as T;
}

/** Keeps the token for this tab if the API takes it, and throws the API's refusal if not. */
export async function signIn(offered: string) {
  token = offered;
  await api.GET("/api/config");
  remember("token", offered);
}
