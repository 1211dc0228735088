/** Keeps what is shown of a task or job current, for as long as it runs. */
import { focusManager, useQueryClient } from "@tanstack/react-query";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { useEffect, useSyncExternalStore } from "react";
import { api } from "./client";

/** Log lines and counters make no event, so they are polled even while the stream is open. */
const POLL_MS = { streaming: 1500, alone: 750 };
const RECONNECT_MS = 2000;
/** Events come in bursts, and a stream starts with all that are stored. */
const REST_MS = 150;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Runs `work` one at a time. A call during a run earns one more run, so none is missed. */
function coalesced(work: () => Promise<unknown>) {
  const state = { busy: false, wanted: false };
  return async () => {
    state.wanted = true;
    if (state.busy) return;
    for (state.busy = true; state.wanted; await sleep(REST_MS)) {
      state.wanted = false;
      await work();
    }
    state.busy = false;
  };
}

/** EventSource cannot send a token, so the stream is read through fetch. */
async function* events(id: string, after: number, signal: AbortSignal) {
  const params = { path: { id }, query: { after } };
  const { response } = await api.GET("/api/task/{id}/events", {
    params,
    signal,
    parseAs: "stream",
  });
  const reader = response.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  for (let next = await reader?.read(); next?.value; next = await reader?.read()) yield next.value;
}

function follow(id: string, refresh: () => unknown, signal: AbortSignal) {
  let streaming = false;
  async function listen() {
    for (let after = 0; !signal.aborted; await sleep(RECONNECT_MS)) {
      try {
        for await (const event of events(id, after, signal)) {
          streaming = true;
          after = Number(event.id);
          refresh();
        }
      } catch {
        // Polling carries on, and reports an outage if that is the cause.
      }
      streaming = false;
    }
  }
  async function poll() {
    for (; !signal.aborted; await sleep(streaming ? POLL_MS.streaming : POLL_MS.alone)) refresh();
  }
  void listen();
  void poll();
}

export function useLive(id: string, running: boolean) {
  const client = useQueryClient();
  // A browser has six connections to a host, so a hidden tab must give its stream up.
  const visible = useSyncExternalStore(
    (listener) => focusManager.subscribe(listener),
    () => focusManager.isFocused(),
  );
  useEffect(() => {
    if (!running || !visible) return;
    const invalidate = () =>
      Promise.all([
        client.invalidateQueries({ queryKey: [id] }),
        client.invalidateQueries({ queryKey: ["approvals", "pending"] }),
      ]);
    const ending = new AbortController();
    follow(id, coalesced(invalidate), ending.signal);
    return () => {
      ending.abort();
      // The other queries may have been answered just before the job ended.
      void invalidate();
    };
  }, [client, id, running, visible]);
}
