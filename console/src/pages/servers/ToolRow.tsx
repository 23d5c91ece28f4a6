import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Tool } from "../../api/types";
import { drafts, setDraft } from "../../state/drafts";
import { go, link } from "../../state/route";
import { tell } from "../../state/toasts";
import { baseName } from "../../text/format";
import { spellOut } from "../../text/invisible";
import { Badge, RiskBadge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { Icon } from "../../ui/Icon";
import { Untrusted } from "../../ui/Untrusted";
import { EFFECTS } from "./effects";

/** More than the two lines of a closed row can show. */
const PREVIEW_LENGTH = 600;

const CHANGES = [
  ["allow", "Allow"],
  ["deny", "Deny"],
  ["limit", "Limit"],
  ["approve", "Ask approval"],
] as const;

/** Adds to the unsaved draft, if there is one, so that several tools can be changed in one save. */
async function draftChange(server: string, tool: string, change: (typeof CHANGES)[number][0]) {
  const path = { server };
  const earlier = drafts.value.get(server);
  const base = earlier?.base ?? (await api("get", "/servers/{server}/policy", { path }));
  const before = earlier?.text ?? base.text;
  const { text } = await api("post", "/servers/{server}/policy/draft", {
    path,
    body: { text: before, tool, change },
  });
  if (text === before) return tell(`The ${earlier ? "draft" : "policy"} does that already.`);
  setDraft(server, { base, text });
  go(link("policy", server, { view: "changes", tool }));
}

function Details({ parameters, treatment, evidence, rule }: Tool) {
  return (
    <div class="tool-details stack">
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
              <Untrusted text={`${name} · ${baseName(place)}`} />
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

export function ToolRow({ server, tool }: { server: string; tool: Tool }) {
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
          {tool.treatment.effects.map((effect) => (
            <Badge key={effect} tone={EFFECTS[effect].tone}>
              {EFFECTS[effect].word}
            </Badge>
          ))}
        </span>
        <span class="segments" role="group" aria-label="Draft a change">
          {CHANGES.map(([change, word]) => (
            <Button key={change} class="small" onClick={() => draftChange(server, tool.name, change)}>
              {word}
            </Button>
          ))}
        </span>
      </div>
    </li>
  );
}
