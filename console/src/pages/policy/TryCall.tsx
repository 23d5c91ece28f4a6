import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Verdict } from "../../api/types";
import { useCallers } from "../../api/useCallers";
import { newsIn, overview } from "../../state/overview";
import { useStore } from "../../state/store";
import { commaSeparated } from "../../text/format";
import { type Option, SelectField, TextField } from "../../ui/Fields";
import { ForecastBadges, ForecastReason } from "../../ui/Forecast";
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

const BASES: Option[] = [
  ["live", "Live counts, marks, pauses and pins"],
  ["fresh", "The policy alone, with all of it enforced"],
];

interface Props {
  server: string;
  /** The draft, if there is one. */
  text: string | undefined;
  firstTool: string;
  tools: string[] | undefined;
}

export function TryCall({ server, text, firstTool, tools }: Props) {
  const callers = useCallers().data;
  const news = newsIn(useStore(overview));
  const [call, setCall] = useState({
    basis: "live",
    tool: firstTool,
    json: "",
    caller: "",
    roles: "",
    marks: "",
    claims: "",
    at: "",
  });
  const [answer, setAnswer] = useState<{ verdict: Verdict; question: string }>();
  const question = JSON.stringify([text, call, news]);
  const live = call.basis === "live";
  const field = (name: keyof typeof call) => ({
    value: call[name],
    onChange: (value: string) => setCall((old) => ({ ...old, [name]: value })),
  });

  async function check() {
    setAnswer(undefined);
    const caller = call.caller.trim() || (live && callers?.length === 1 ? callers[0] : undefined);
    if (live && (!caller || caller.endsWith("*")))
      throw new Error("Say which caller, or go by the policy alone.");
    const body = {
      text,
      tool: call.tool,
      // As text, so that no number is rounded.
      arguments: call.json.trim() || "{}",
      live,
      caller,
      roles: commaSeparated(call.roles),
      marks: commaSeparated(call.marks),
      claims: call.claims.trim() ? parseClaims(call.claims) : undefined,
      at: call.at || undefined,
    };
    setAnswer({
      verdict: await api("post", "/servers/{server}/policy/check", { path: { server }, body }),
      question,
    });
  }

  const verdict = answer?.question === question ? answer.verdict : undefined;
  return (
    <Panel title="Try a call">
      <Form
        submit="Try"
        onSubmit={check}
        actions={<small class="muted">Nothing is called or counted.</small>}
      >
        <TextField label="Tool" required suggestions={tools} {...field("tool")} />
        <TextField label="Arguments" rows={3} placeholder='{"amount": 250}' {...field("json")} />
        <TextField
          label="Caller"
          suggestions={callers}
          placeholder={callers?.length === 1 ? callers[0] : ""}
          {...field("caller")}
        />
        <SelectField label="Go by" options={BASES} {...field("basis")} />
        <details>
          <summary>Roles, marks, claims and time</summary>
          <div class="filters">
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
            <ForecastBadges forecast={verdict} />
          </p>
          <ForecastReason forecast={verdict} />
          {verdict.why.map((reason) => (
            <Untrusted key={reason} block text={reason} />
          ))}
          <Steps steps={verdict.steps} />
        </div>
      )}
    </Panel>
  );
}
