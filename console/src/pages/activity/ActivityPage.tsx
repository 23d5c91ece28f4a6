import { useRef, useState } from "preact/hooks";
import { go, link } from "../../state/route";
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
import { useActivity } from "./useActivity";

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
  const list = useRef<HTMLElement>(null);
  const { loading, showNewer } = useActivity(filters, live, list);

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
            <Decisions list={list} activity={activity} filters={filters} onNewer={showNewer} />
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
