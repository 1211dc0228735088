/** What the browser keeps. A token, and a draft whose URL may hold a password, end with the tab. */
const PLACES = {
  token: "sessionStorage",
  draft: "sessionStorage",
  defaults: "localStorage",
  lastTask: "localStorage",
} as const;

type Name = keyof typeof PLACES;

export function recall<T>(name: Name, fallback: T): T {
  try {
    return (JSON.parse(window[PLACES[name]].getItem(`sherpa.${name}`) ?? "null") as T) ?? fallback;
  } catch {
    return fallback;
  }
}

export function remember(name: Name, value: unknown) {
  try {
    window[PLACES[name]].setItem(`sherpa.${name}`, JSON.stringify(value));
  } catch {
    // Storage is full or turned off. The console works without it, until a reload.
  }
}
