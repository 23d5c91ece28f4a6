import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Verdict } from "../../api/types";
import { commaSeparated } from "../../text/format";
import { OutcomeBadge } from "../../ui/Badge";
import { TextField } from "../../ui/Fields";
import { Form } from "../../ui/Form";
import { Panel } from "../../ui/Layout";
import { Steps } from "../../ui/Steps";
import { Untrusted } from "../../ui/Untrusted";

function parseClaims(json: string) {
  try {
    return JSON.parse(json) as Record<string, unknown>;
  } catch {
    throw new Error("The claims are not JSON.");
  }
}

export function TryCall({ server, text, firstTool }: { server: string; text: string; firstTool: string }) {
  const [call, setCall] = useState({
    tool: firstTool,
    json: "",
    caller: "",
    roles: "",
    marks: "",
    claims: "",
    at: "",
  });
  const [answer, setAnswer] = useState<{ verdict: Verdict; text: string; call: typeof call }>();
  const field = (name: keyof typeof call) => ({
    value: call[name],
    onChange: (value: string) => setCall((old) => ({ ...old, [name]: value })),
  });

  async function check() {
    setAnswer(undefined);
    const body = {
      text,
      tool: call.tool,
      // As text, so that no number is rounded.
      arguments: call.json.trim() || "{}",
      caller: call.caller || undefined,
      roles: commaSeparated(call.roles),
      marks: commaSeparated(call.marks),
      claims: call.claims.trim() ? parseClaims(call.claims) : undefined,
      at: call.at || undefined,
    };
    setAnswer({
      verdict: await api("post", "/servers/{server}/policy/check", { path: { server }, body }),
      text,
      call,
    });
  }

  const verdict = answer?.text === text && answer.call === call ? answer.verdict : undefined;
  return (
    <Panel title="Try a call">
      <Form
        submit="Try"
        onSubmit={check}
        actions={<small class="muted">Nothing is called or counted.</small>}
      >
        <TextField label="Tool" required {...field("tool")} />
        <TextField label="Arguments" rows={3} placeholder='{"amount": 250}' {...field("json")} />
        <details>
          <summary>Who calls, and when</summary>
          <div class="filters">
            <TextField label="Caller" {...field("caller")} />
            <TextField label="Roles" placeholder="With commas" {...field("roles")} />
            <TextField label="Marks" placeholder="With commas" {...field("marks")} />
            <TextField label="Claims" placeholder="JSON" {...field("claims")} />
            <TextField label="Time" placeholder="2026-01-05T09:30:00Z" {...field("at")} />
          </div>
        </details>
      </Form>
      {verdict && (
        <div class="stack verdict" role="status">
          <p>
            <OutcomeBadge outcome={verdict.outcome} /> <Untrusted text={verdict.message ?? ""} />
          </p>
          <Steps steps={verdict.steps} />
        </div>
      )}
    </Panel>
  );
}
