import { api } from "../../api/client";
import type { Counter } from "../../api/types";
import { duration, number, shortMoment } from "../../text/format";
import { spellOut } from "../../text/invisible";
import { Badge } from "../../ui/Badge";
import { ConfirmButton } from "../../ui/ConfirmButton";
import { Countdown } from "../../ui/Time";
import { Untrusted } from "../../ui/Untrusted";

const NEARLY_FULL = 0.8;

function holderOf({ holder, scope, caller }: Counter) {
  if (holder === "") return "all callers";
  return scope === "session" ? `a session of ${caller}` : caller;
}

/** A window is a calendar unit, or a number of seconds. */
const periodOf = (window: string) =>
  /^\d+s$/.test(window) ? duration(parseInt(window) * 1000, true) : window;

export function Gauge({ counter, onReset }: { counter: Counter; onReset: () => void }) {
  const { id, server, tool, counter: name, window, used, max, resets, budget, shadow } = counter;
  const share = max === null ? 0 : used >= max ? 1 : used / max;
  const tone = share === 1 ? "bad" : share >= NEARLY_FULL ? "warn" : "info";
  const label = spellOut(budget ? `the budget ${name}` : `${name} of ${tool}`);

  async function reset() {
    await api("delete", "/limits/{id}", { path: { id } });
    onReset();
  }

  return (
    <article class="card gauge" aria-label={label}>
      <div class="row">
        <h2 class="grow clamp">
          <Untrusted mono text={budget ? name : tool} />
        </h2>
        {budget && <Badge tone="info">Budget</Badge>}
        {shadow && <Badge tone="info">In shadow mode</Badge>}
        {share === 1 && !shadow && <Badge tone="bad">Used up</Badge>}
      </div>
      <p class="muted">
        <Untrusted text={server === "*" ? "Shared by servers" : server} /> ·{" "}
        <Untrusted text={holderOf(counter)} />
        {!budget && name !== `tools.${tool}` && (
          <>
            {" · "}
            <Untrusted text={name} />
          </>
        )}
      </p>
      <p class="reading">
        <strong>{number(used)}</strong>{" "}
        <span class="muted">
          {max === null ? "in this" : `of ${number(max)} per`} {periodOf(window)}
        </span>
      </p>
      {max !== null && (
        <div
          class={`meter ${tone}`}
          role="meter"
          aria-label={label}
          aria-valuenow={Math.min(used, max)}
          aria-valuemax={max}
        >
          <span style={{ width: `${100 * share}%` }} />
        </div>
      )}
      <div class="row">
        <small class="grow muted">
          Resets in <Countdown to={resets} />, at {shortMoment(resets)}
        </small>
        <ConfirmButton
          class="small"
          needs="admin"
          verb="Reset"
          question="Reset this counter?"
          onConfirm={reset}
        >
          <Untrusted text={label} /> goes from {number(used)} back to 0 for{" "}
          <Untrusted text={holderOf(counter)} />.
        </ConfirmButton>
      </div>
    </article>
  );
}
