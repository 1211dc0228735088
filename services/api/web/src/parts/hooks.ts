import { useCallback, useSyncExternalStore } from "react";
import { useSearchParams } from "react-router-dom";

export function useMedia(query: string) {
  const subscribe = useCallback(
    (listener: () => void) => {
      const media = matchMedia(query);
      media.addEventListener("change", listener);
      return () => media.removeEventListener("change", listener);
    },
    [query],
  );
  return useSyncExternalStore(subscribe, () => matchMedia(query).matches);
}

/** The style sheets fold their layouts at the same width. */
export const useNarrow = () => useMedia("(max-width: 760px)");

/** A piece of the view that lives in the URL. With `options`, any other value reads as the first. */
export function useParam(name: string, options?: Record<string, string>) {
  const [params, setParams] = useSearchParams();
  const [fallback = ""] = Object.keys(options ?? {});
  const given = params.get(name) ?? fallback;
  function set(value: string) {
    const next = new URLSearchParams(location.search);
    if (value === fallback) next.delete(name);
    else next.set(name, value);
    setParams(next, { replace: true });
  }
  return [!options || Object.hasOwn(options, given) ? given : fallback, set] as const;
}
