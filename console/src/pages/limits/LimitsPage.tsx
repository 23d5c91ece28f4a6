import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Counter } from "../../api/types";
import { everyFewSeconds, useLoad } from "../../api/useLoad";
import { link } from "../../state/route";
import { number } from "../../text/format";
import { fits } from "../../text/names";
import { TextField } from "../../ui/Fields";
import { Empty, PageHead } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { Paged } from "../../ui/Paged";
import { Gauge } from "./Gauge";
import { Marks } from "./Marks";
import { Memories } from "./Memories";

const load = (signal: AbortSignal) => api("get", "/limits", { signal });

function Gauges({ counters, search, onReset }: { counters: Counter[]; search: string; onReset: () => void }) {
  const matching = counters.filter(({ server, tool, counter, caller }) =>
    [server, tool, counter, caller].some((name) => fits(search.trim() || "*", name)),
  );
  if (matching.length === 0) {
    return (
      <div class="card">
        <Empty icon="limits" title={search ? "No counter matches" : "Nothing is being counted"}>
          {search ? (
            "A name must be whole, so type * for the part that you leave out."
          ) : (
            <>
              A gauge appears with the first call that a limit or a budget counts. To set a limit, press
              “Limit” on a tool under <a href={link("servers")}>Servers</a>.
            </>
          )}
        </Empty>
      </div>
    );
  }
  return (
    <Paged key={search} items={matching} size={48}>
      {(page) => (
        <div class="gauges">
          {page.map((counter) => (
            <Gauge key={counter.id} counter={counter} onReset={onReset} />
          ))}
        </div>
      )}
    </Paged>
  );
}

export function LimitsPage() {
  const loading = useLoad(load, everyFewSeconds);
  const [search, setSearch] = useState("");
  return (
    <>
      <PageHead
        title="Limits"
        actions={
          <TextField
            label="Find"
            type="search"
            placeholder="A name, or get_*"
            value={search}
            onChange={setSearch}
          />
        }
      >
        How much of each limit and budget is used, fullest first.
      </PageHead>
      <Loaded from={loading}>
        {({ counters, open, marks, memories }) => (
          <>
            <Gauges counters={counters} search={search} onReset={loading.reload} />
            {open > counters.length && (
              <p class="muted">
                These are the fullest {number(counters.length)} of {number(open)}.{" "}
                <code>callgate status</code> lists them all.
              </p>
            )}
            <Marks marks={marks} onChange={loading.reload} />
            <Memories memories={memories} onChange={loading.reload} />
          </>
        )}
      </Loaded>
    </>
  );
}
