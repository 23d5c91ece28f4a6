import { useState } from "preact/hooks";
import type { Tool } from "../../api/types";
import { spellOut } from "../../text/invisible";
import { RiskBadge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { ForecastBadges, ForecastReason } from "../../ui/Forecast";
import { Icon } from "../../ui/Icon";
import { Untrusted } from "../../ui/Untrusted";
import { draftChange } from "./draftChange";
import { TRAITS } from "./effects";
import { LimitDialog } from "./LimitDialog";

/** More than the two lines of a closed row can show. */
const PREVIEW_LENGTH = 600;

function Details({ parameters, treatment, evidence, rule, now }: Tool) {
  return (
    <div class="tool-details stack">
      <ForecastReason forecast={now} />
      <section>
        <h3>Parameters</h3>
        {parameters.length === 0 && <p class="muted">None.</p>}
        <dl class="members">
          {parameters.map(({ name, type, required, description }) => (
            <div key={name}>
              <dt>
                <Untrusted mono text={name} />{" "}
                <small class="muted">
                  <Untrusted text={[type, required && "required"].filter(Boolean).join(", ")} />
                </small>
              </dt>
              <dd>
                <Untrusted block text={description} />
              </dd>
            </div>
          ))}
        </dl>
      </section>
      <section>
        <h3>Rules</h3>
        {treatment.rules.length === 0 && <p class="muted">None names it, so the policy's default applies.</p>}
        {treatment.rules.map(({ rule: name, place, what }, at) => (
          <p key={at}>
            <Untrusted text={what} />
            <small class="muted">
              <Untrusted text={`${name} · ${place}`} />
            </small>
          </p>
        ))}
      </section>
      <section>
        <h3>Why this class</h3>
        <p>
          <Untrusted text={evidence.join("; ") || "Nothing says what it does."} />
        </p>
        <p class="muted">
          A scan would draft: <Untrusted mono text={rule} />
        </p>
      </section>
    </div>
  );
}

interface Props {
  server: string;
  tool: Tool;
  inShadow: boolean;
  isCurrent: boolean;
}

export function ToolRow({ server, tool, inShadow, isCurrent }: Props) {
  const [limiting, setLimiting] = useState(false);
  const traits = tool.treatment.effects.flatMap((effect) => TRAITS[effect] ?? []).join(" · ");
  const changeButton = (word: string, change: "allow" | "deny" | "approve") => (
    <Button class="small" onClick={() => draftChange(server, tool.name, { change })}>
      {word}
    </Button>
  );
  const [open, setOpen] = useState(false);
  return (
    <li class="tool" aria-label={spellOut(tool.name)}>
      <div class="row spread">
        <button type="button" class="disclosure" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon name="chevron" />
          <Untrusted mono text={tool.name} />
        </button>
        <RiskBadge {...tool} />
      </div>
      <p class={open ? "" : "clamp muted"}>
        <Untrusted block text={open ? tool.description : tool.description.slice(0, PREVIEW_LENGTH)} />
      </p>
      {open && <Details {...tool} />}
      <div class="row spread">
        <span class="row">
          {isCurrent && <ForecastBadges forecast={tool.now} />}
          {traits && <small class="muted">{inShadow ? `In shadow mode: ${traits}` : traits}</small>}
        </span>
        <span class="segments" role="group" aria-label="Draft a change">
          {changeButton("Allow", "allow")}
          {changeButton("Deny", "deny")}
          <Button class="small" onClick={() => setLimiting(true)}>
            Limit
          </Button>
          {changeButton("Ask approval", "approve")}
        </span>
      </div>
      {limiting && <LimitDialog server={server} tool={tool} onClose={() => setLimiting(false)} />}
    </li>
  );
}
