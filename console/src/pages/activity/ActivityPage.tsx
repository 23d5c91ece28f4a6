import { useCallback, useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Activity } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { go, link } from "../../state/route";
import { queryString } from "../../text/query";
import { Checkbox } from "../../ui/Fields";
import { PageHead } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { Notice } from "../../ui/Notice";
import type { PageProps } from "../props";
import { DecisionDrawer } from "./DecisionDrawer";
import { Decisions } from "./Decisions";
import { FilterBar } from "./FilterBar";
import { readFilters } from "./filters";
import { Summary } from "./Summary";

const REFRESH_MS = 2000;

const untilComplete = ({ progress }: Activity) => (progress < 100 ? 0 : undefined);
const continually = (activity: Activity) => untilComplete(activity) ?? REFRESH_MS;

function LookUp() {
  const [id, setId] = useState("");
  function open(event: Event) {
    event.preventDefault();
    if (id.trim()) go(link("activity", id.trim()));
  }
  return (
    <form class="look-up" role="search" onSubmit={open}>
      <input
        aria-label="Decision id"
        placeholder="Decision id"
        spellcheck={false}
        value={id}
        onInput={(event) => setId(event.currentTarget.value)}
      />
      <button class="button">Look up</button>
    </form>
  );
}

export function ActivityPage({ route, overview }: PageProps) {
  const [live, setLive] = useState(true);
  const filters = readFilters(route.query);
  // As text, so that opening a decision does not count as a new question.
  const question = queryString(filters);
  const loading = useLoad(
    useCallback(
      (signal) => api("get", "/activity", { query: readFilters(new URLSearchParams(question)), signal }),
      [question],
    ),
    live ? continually : untilComplete,
  );

  return (
    <>
      <PageHead
        title="Activity"
        actions={
          <>
            <Checkbox label="Live" checked={live} onChange={setLive} />
            <LookUp />
          </>
        }
      >
        Each decision that this machine has made.
      </PageHead>
      <FilterBar filters={filters} servers={overview.servers} />
      <Loaded from={loading}>
        {(activity) => (
          <div class="stack" aria-busy={loading.stale}>
            {activity.truncated && (
              <Notice tone="warn">
                The oldest records are left out, for lack of memory. <code>callgate audit show</code> reads
                them all.
              </Notice>
            )}
            <Summary activity={activity} filters={filters} />
            <Decisions activity={activity} filters={filters} />
          </div>
        )}
      </Loaded>
      {route.item !== undefined && (
        <DecisionDrawer
          key={route.item}
          id={route.item}
          at={route.query.get("at") ?? undefined}
          onClose={() => go(link("activity", undefined, filters))}
        />
      )}
    </>
  );
}
