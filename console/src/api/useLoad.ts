import { useCallback, useEffect, useState } from "preact/hooks";
import { sleep, untilVisible } from "../state/waiting";
import { hasStatus } from "./client";

const RETRY_MS = 4000;

type Load<T> = (signal: AbortSignal) => Promise<T>;

export interface Loading<T> {
  data?: T;
  error?: unknown;
  /** `data` is the answer to an earlier question. */
  stale: boolean;
  reload: () => void;
  /** Shows what a change answered with, until it has been loaded again. */
  replace: (data: T) => void;
}

/**
 * Runs `load` whenever it or `news` changes, and again after the milliseconds that `again` gives, if any.
 * Both functions must keep their identity between renders.
 */
export function useLoad<T>(
  load: Load<T>,
  again?: (data: T) => number | undefined,
  news?: string,
): Loading<T> {
  const [answer, setAnswer] = useState<{ data?: T; error?: unknown; to?: Load<T> }>({});
  const [round, setRound] = useState(0);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    async function once() {
      try {
        const data = await load(signal);
        if (!signal.aborted) setAnswer({ data, to: load });
        return again?.(data);
      } catch (error) {
        if (!signal.aborted)
          setAnswer((old) => ({ data: old.to === load ? old.data : undefined, error, to: load }));
        return again && !hasStatus(error, 404) ? RETRY_MS : undefined;
      }
    }
    void (async () => {
      while (!signal.aborted) {
        const delay = await once();
        if (delay === undefined) return;
        await sleep(delay, signal);
        await untilVisible(signal);
      }
    })();
    return () => controller.abort();
  }, [load, again, news, round]);

  const reload = useCallback(() => setRound((count) => count + 1), []);
  function replace(data: T) {
    setAnswer({ data, to: load });
    reload();
  }
  const stale = answer.to !== load;
  return { data: answer.data, error: stale ? undefined : answer.error, stale, reload, replace };
}

export const everyFewSeconds = () => 3000;

/** The same, less any answer to an earlier question. */
export const withoutStale = <T>(loading: Loading<T>) =>
  loading.stale ? { ...loading, data: undefined } : loading;
