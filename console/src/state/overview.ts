// The live state that every page shows. No timer is involved while all is well, since browsers
// slow those down in a background tab.
import { api, messageOf, signedIn } from "../api/client";
import type { Overview } from "../api/types";
import { setClock } from "./clock";
import { Store } from "./store";
import { toast } from "./toasts";
import { sleep } from "./waiting";

/** The server answers within 20 s, so a longer silence is a dead connection. */
const SILENCE_MS = 35_000;
const LONGEST_BACKOFF_MS = 10_000;

export const overview = new Store<Overview | undefined>(undefined);
/** Why the overview is out of date, while it is. */
export const outage = new Store<string | undefined>(undefined);

async function poll(controller: AbortController) {
  const after = outage.value === undefined ? overview.value?.tag : undefined;
  const watchdog = setTimeout(() => {
    outage.set("callgate does not answer.");
    controller.abort();
  }, SILENCE_MS);
  try {
    const latest = await api("get", "/overview", { query: { after }, signal: controller.signal });
    setClock(latest.now);
    // A reload may have changed the user's roles.
    if (signedIn.value && JSON.stringify(latest.user) !== JSON.stringify(signedIn.value))
      signedIn.set(latest.user);
    if (outage.value !== undefined || latest.store_up !== overview.value?.store_up) toast.set(undefined);
    overview.set(latest);
    outage.set(undefined);
  } finally {
    clearTimeout(watchdog);
  }
}

/** A browser gives a host six connections, so hidden tabs take turns to wait on one. */
async function pollInTurn(controller: AbortController) {
  if (document.hidden && overview.value && "locks" in navigator)
    await navigator.locks.request("callgate.overview", { signal: controller.signal }, () => poll(controller));
  else await poll(controller);
}

/** Keeps `overview` current until the returned function is called. */
export function followOverview() {
  let following = true;
  let round = new AbortController();
  const startAfresh = () => round.abort();

  void (async () => {
    for (let failures = 0; following; round = new AbortController()) {
      try {
        await pollInTurn(round);
        failures = 0;
      } catch (error) {
        if (round.signal.aborted) continue;
        outage.set(messageOf(error));
        await sleep(Math.min(500 * 2 ** failures++, LONGEST_BACKOFF_MS), round.signal);
      }
    }
  })();
  document.addEventListener("visibilitychange", startAfresh);

  return () => {
    following = false;
    round.abort();
    document.removeEventListener("visibilitychange", startAfresh);
    overview.set(undefined);
    outage.set(undefined);
  };
}

/** Changes whenever a policy or a pause does, and with them what calls would get. */
export const newsIn = (live: Overview | undefined) =>
  JSON.stringify([live?.policies, live?.pauses, live?.store_up]);
