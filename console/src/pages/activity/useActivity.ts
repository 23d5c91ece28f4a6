import type { RefObject } from "preact";
import { useCallback, useRef } from "preact/hooks";
import { api } from "../../api/client";
import type { Activity } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { route } from "../../state/route";
import { queryString } from "../../text/query";
import { type Filters, readFilters } from "./filters";

const REFRESH_MS = 2000;

const untilComplete = ({ progress }: Activity) => (progress < 100 ? 0 : undefined);
const continually = (activity: Activity) => untilComplete(activity) ?? REFRESH_MS;

function isBeingRead(list: HTMLElement | null) {
  return (
    scrollY > 0 ||
    route.value.item !== undefined ||
    getSelection()?.isCollapsed === false ||
    list?.querySelector("table:is(:hover, :focus-within)") != null
  );
}

/** While somebody reads `list`, its rows stay where they are, and newer ones are only counted. */
export function useActivity(filters: Filters, live: boolean, list: RefObject<HTMLElement>) {
  // As text, so that opening a decision does not count as a new question.
  const question = queryString(filters);
  const shown = useRef<{ question: string; top: string }>();

  const load = useCallback(
    async (signal: AbortSignal) => {
      const query = readFilters(new URLSearchParams(question));
      const ask = (before?: string) =>
        api("get", "/activity", { query: { ...query, before: query.before ?? before }, signal });
      const place = () =>
        shown.current?.question === question && isBeingRead(list.current) ? shown.current.top : undefined;
      const held = place();
      let activity = await ask(held);
      if (held === undefined && place() !== undefined) activity = await ask(place());
      shown.current =
        activity.top !== null && activity.progress === 100 ? { question, top: activity.top } : undefined;
      return activity;
    },
    [question, list],
  );
  const loading = useLoad(load, live ? continually : untilComplete);

  function showNewer() {
    shown.current = undefined;
    loading.reload();
  }
  return { loading, showNewer };
}
