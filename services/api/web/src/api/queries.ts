/** What the pages read. Every key of one task or job starts with its id, so live.ts finds them. */
import {
  keepPreviousData,
  QueryClient,
  useInfiniteQuery,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { api, body, isOutage } from "./client";
import type { Approval, LogLine } from "./types";

const POLL_MS = 2000;
const TASKS_A_PAGE = 200;
const LINES_A_PAGE = 10_000;
/** Browsers limit an element's height, and Firefox's limit is near 800,000 lines. */
export const MAX_LOG_LINES = 500_000;

export const queryClient = new QueryClient({
  defaultOptions: {
    // "always", because an API on this machine answers when the browser thinks itself offline.
    queries: { networkMode: "always", retry: (_, error) => isOutage(error), retryDelay: 1000 },
    mutations: { networkMode: "always" },
  },
});

export const ofId = (id: string) => ({ params: { path: { id } } });

export const useSystem = () =>
  useQuery({
    queryKey: ["system"],
    queryFn: () => body(api.GET("/api/system")),
    refetchInterval: POLL_MS,
  });

export const useSettings = () =>
  useQuery({ queryKey: ["settings"], queryFn: () => body(api.GET("/api/config")) });

async function readApprovals(status?: Approval["status"]) {
  return (await body(api.GET("/api/approvals", { params: { query: { status } } }))).items;
}

export const usePendingApprovals = () =>
  useQuery({
    queryKey: ["approvals", "pending"],
    queryFn: () => readApprovals("pending"),
    refetchInterval: POLL_MS,
  });

/** They come with their diffs, so they are read again only when those that wait have changed. */
export const useRecentApprovals = (pending: Approval[]) =>
  useQuery({
    queryKey: ["approvals", "recent", pending.map((it) => it.approval_id)],
    queryFn: () => readApprovals(),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

export interface TaskFilter {
  status?: "running" | "success" | "error";
  repo?: string;
}

export const useTasks = (filter: TaskFilter) =>
  useInfiniteQuery({
    queryKey: ["tasks", filter],
    queryFn: ({ pageParam: cursor }) =>
      body(
        api.GET("/api/tasks", { params: { query: { ...filter, cursor, limit: TASKS_A_PAGE } } }),
      ),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
    // A refresh reads every page again, so a long list is refreshed less often.
    refetchInterval: (query) => POLL_MS * (query.state.data?.pages.length ?? 1),
  });

export const useProjects = () =>
  useQuery({
    queryKey: ["projects"],
    queryFn: async () => (await body(api.GET("/api/projects"))).items,
    refetchInterval: POLL_MS,
  });

export const useProject = (id: string) =>
  useQuery({
    queryKey: ["projects", id],
    queryFn: () => body(api.GET("/api/projects/{id}", ofId(id))),
    refetchInterval: POLL_MS,
  });

export const refreshProjects = () => queryClient.invalidateQueries({ queryKey: ["projects"] });

/** Someone else may resume or delete one that has ended. */
export const useSubject = (id: string) =>
  useQuery({
    refetchInterval: POLL_MS,
    queryKey: [id, "subject"],
    queryFn: () =>
      body(api.GET("/api/task/{id}", { params: { path: { id }, query: { log_chars: 0 } } })),
  });

export const useProgress = (id: string) =>
  useQuery({
    queryKey: [id, "progress"],
    queryFn: async () => (await body(api.GET("/api/task/{id}/progress", ofId(id)))).items,
  });

export const useHistory = (id: string) =>
  useQuery({
    queryKey: [id, "history"],
    queryFn: () => body(api.GET("/api/task/{id}/steps", ofId(id))),
  });

export const useSamples = (id: string) =>
  useQuery({
    queryKey: [id, "samples"],
    queryFn: async () => (await body(api.GET("/api/task/{id}/samples", ofId(id)))).items,
  });

export async function readLog(id: string, after: number) {
  const query = { after, limit: LINES_A_PAGE };
  const page = await body(api.GET("/api/task/{id}/logs", { params: { path: { id }, query } }));
  return { lines: page.items, more: page.items.length === LINES_A_PAGE };
}

interface Log {
  lines: LogLine[];
  more: boolean;
}

/** Each fetch adds what follows the last line that is known. */
export function useLog(id: string) {
  const client = useQueryClient();
  return useQuery({
    queryKey: [id, "log"],
    queryFn: async (): Promise<Log> => {
      const known = client.getQueryData<Log>([id, "log"])?.lines ?? [];
      const { lines, more } = await readLog(id, known.at(-1)?.id ?? 0);
      return { lines: lines.length ? known.concat(lines).slice(-MAX_LOG_LINES) : known, more };
    },
    structuralSharing: false,
    refetchInterval: (query) => (query.state.data?.more && !query.state.error ? 1 : false),
  });
}
