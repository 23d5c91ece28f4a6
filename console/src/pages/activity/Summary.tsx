import type { Activity } from "../../api/types";
import { go } from "../../state/route";
import { number } from "../../text/format";
import { OUTCOME_LOOKS } from "../../ui/Badge";
import { Panel } from "../../ui/Layout";
import { Untrusted } from "../../ui/Untrusted";
import { Chart } from "./Chart";
import { type Filters, linkWith, OUTCOMES } from "./filters";

interface Props {
  activity: Activity;
  filters: Filters;
}

function MostRefused({ activity: { most_refused: tools }, filters }: Props) {
  return (
    <Panel title="Most refused">
      {tools.length === 0 && <p class="muted">Nothing was refused.</p>}
      <ol class="ranking">
        {tools.map(({ server, tool, count }) => (
          <li key={`${server} ${tool}`}>
            <a href={linkWith(filters, { server, tool, outcome: "denied" })}>
              <span class="bar" style={{ width: `${(100 * count) / (tools[0]?.count ?? count)}%` }} />
              <span class="grow clamp">
                <Untrusted mono text={tool} />{" "}
                <small class="muted">
                  <Untrusted text={server} />
                </small>
              </span>
              <span>{number(count)}</span>
            </a>
          </li>
        ))}
      </ol>
    </Panel>
  );
}

export function Summary({ activity, filters }: Props) {
  const { totals, chart, progress } = activity;
  return (
    <div class="with-aside summary">
      <section class="card stack" aria-label="Totals">
        <div class="totals">
          {OUTCOMES.filter((each) => !each.startsWith("would") || totals[each] > 0).map((outcome) => (
            <a
              key={outcome}
              href={linkWith(filters, { outcome: outcome === filters.outcome ? undefined : outcome })}
              aria-current={outcome === filters.outcome}
            >
              <span class="muted">
                <span class={`dot ${outcome}`} /> {OUTCOME_LOOKS[outcome][1]}
              </span>{" "}
              <strong>{number(totals[outcome])}</strong>
            </a>
          ))}
          {progress < 100 && (
            <label class="muted">
              Reading the log <progress max={100} value={progress} />
            </label>
          )}
        </div>
        <Chart counts={chart} onZoom={(since, until) => go(linkWith(filters, { since, until }))} />
      </section>
      <MostRefused activity={activity} filters={filters} />
    </div>
  );
}
