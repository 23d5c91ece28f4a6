import { useCallback, useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Replay } from "../../api/types";
import { useLoad, withoutStale } from "../../api/useLoad";
import { link } from "../../state/route";
import { counted, number } from "../../text/format";
import { Badge, OutcomeBadge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { type Option, SelectField } from "../../ui/Fields";
import { Panel } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { Untrusted } from "../../ui/Untrusted";

const MOST_TOOLS = 5;
const PERIODS: Option[] = [
  ["1h", "The last hour"],
  ["24h", "The last 24 hours"],
  ["7d", "The last 7 days"],
  ["30d", "The last 30 days"],
];

function Affected({ of, first_id: first }: { of: Record<string, number>; first_id: string }) {
  const tools = Object.entries(of).sort(([, some], [, more]) => more - some);
  return (
    <p class="muted">
      {tools.slice(0, MOST_TOOLS).map(([tool, count]) => (
        <span key={tool}>
          <Untrusted mono text={tool} /> ×{number(count)} ·{" "}
        </span>
      ))}
      {tools.length > MOST_TOOLS && `${number(tools.length - MOST_TOOLS)} more · `}
      <a href={link("activity", first)}>See the first</a>
    </p>
  );
}

function Report({ calls, changes, unjudged }: Replay) {
  if (calls === 0) return <p class="muted">No calls were recorded in that time. Try a longer period.</p>;
  const changed = changes.reduce((sum, change) => sum + change.calls, 0);
  return (
    <>
      <p role="status">
        <strong>{changed === 0 ? "None" : number(changed)}</strong> of {counted(calls, "call")} would be
        decided differently.
      </p>
      <ul class="findings">
        {changes.map((change, at) => (
          <li key={at}>
            <div class="row">
              <strong class="grow">{counted(change.calls, "call")}</strong>
              <OutcomeBadge outcome={change.was} /> to <OutcomeBadge outcome={change.would_be} />
            </div>
            <Untrusted text={change.rule} />
            <Affected {...change} />
          </li>
        ))}
        {unjudged.map((group) => (
          <li key={group.path}>
            <div class="row">
              <strong class="grow">{counted(group.calls, "call")}</strong>
              <Badge tone="plain">Cannot tell</Badge>
            </div>
            <p>
              <Untrusted mono text={group.path} /> was not recorded.
            </p>
            <Affected {...group} />
          </li>
        ))}
      </ul>
    </>
  );
}

function Run({ server, text, since }: { server: string; text: string; since: string }) {
  const loading = useLoad(
    useCallback(
      (signal) =>
        api("post", "/servers/{server}/policy/replay", { path: { server }, body: { text, since }, signal }),
      [server, text, since],
    ),
  );
  return (
    <Loaded from={withoutStale(loading)} meanwhile="Replaying…">
      {(replay) => <Report {...replay} />}
    </Loaded>
  );
}

/** A replay reads the whole log, so it runs for a review or on request, and not at each keystroke. */
export function ReplayPanel({
  server,
  text,
  automatic,
}: {
  server: string;
  text: string;
  automatic: boolean;
}) {
  const [since, setSince] = useState("24h");
  const [requested, setRequested] = useState<string>();
  const running = automatic || requested === text;
  return (
    <Panel title="Replay">
      <div class="filters">
        <SelectField label="Against the calls of" options={PERIODS} value={since} onChange={setSince} />
        {!running && <Button onClick={() => setRequested(text)}>Replay</Button>}
      </div>
      {running && <Run server={server} text={text} since={since} />}
    </Panel>
  );
}
