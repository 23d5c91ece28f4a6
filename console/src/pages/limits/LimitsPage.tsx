import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Counter, Mark } from "../../api/types";
import { everyFewSeconds, useLoad } from "../../api/useLoad";
import { number } from "../../text/format";
import { TextField } from "../../ui/Fields";
import { Empty, PageHead, Table } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { Paged } from "../../ui/Paged";
import { Countdown } from "../../ui/Time";
import { Untrusted } from "../../ui/Untrusted";
import { Gauge } from "./Gauge";

const load = (signal: AbortSignal) => api("get", "/limits", { signal });

function Gauges({ counters, search, onReset }: { counters: Counter[]; search: string; onReset: () => void }) {
  const matching = counters.filter(({ server, tool, counter, caller }) =>
    [server, tool, counter, caller].some((text) => text.toLowerCase().includes(search.toLowerCase())),
  );
  if (matching.length === 0) {
    return (
      <div class="card">
        <Empty icon="limits" title={search ? "No counter matches" : "Nothing is being counted"}>
          A gauge appears with the first call that a limit counts, and goes when its window ends.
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

function Marks({ marks }: { marks: Mark[] }) {
  return (
    <>
      <div>
        <h2>Marks</h2>
        <p class="muted">
          {marks.length === 0
            ? "No caller has a mark."
            : "What callers have touched, which narrows what they may do next."}
        </p>
      </div>
      {marks.length > 0 && (
        <div class="card flush">
          <Paged items={marks} size={50}>
            {(page) => (
              <Table name="Marks" columns={["Caller", "Mark", "Server", "Set by", "Ends in"]}>
                {page.map(({ caller, mark, server, by, expires }, at) => (
                  <tr key={at}>
                    {Object.entries({ Caller: caller, Mark: mark, Server: server, "Set by": by }).map(
                      ([label, text]) => (
                        <td key={label} data-label={label}>
                          <Untrusted text={text} />
                        </td>
                      ),
                    )}
                    <td data-label="Ends in">
                      <Countdown to={expires} />
                    </td>
                  </tr>
                ))}
              </Table>
            )}
          </Paged>
        </div>
      )}
    </>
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
            placeholder="Tool, server or caller"
            value={search}
            onChange={setSearch}
          />
        }
      >
        How much of each limit is used, fullest first.
      </PageHead>
      <Loaded from={loading}>
        {({ counters, open, marks }) => (
          <>
            <Gauges counters={counters} search={search} onReset={loading.reload} />
            {open > counters.length && (
              <p class="muted">
                These are the fullest {number(counters.length)} of {number(open)}.{" "}
                <code>callgate status</code> lists them all.
              </p>
            )}
            <Marks marks={marks} />
          </>
        )}
      </Loaded>
    </>
  );
}
