// The store's time, by which requests expire and windows reset. The browser's may differ.
import { Store, useStore } from "./store";

let offset = 0;
const tick = new Store(0);
setInterval(() => tick.set(tick.value + 1), 1000);

export function setClock(now: string) {
  offset = Date.parse(now) - Date.now();
}

/** Redraws its component each second. */
export function useNow() {
  useStore(tick);
  return Date.now() + offset;
}
