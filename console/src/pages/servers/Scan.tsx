import { useCallback } from "preact/hooks";
import { api } from "../../api/client";
import type { ScanRecord } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { counted, number, sentence } from "../../text/format";
import { Badge, SEVERITY_TONES } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { Facts } from "../../ui/Facts";
import { Panel } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { Notice } from "../../ui/Notice";
import { Paged } from "../../ui/Paged";
import { Ago } from "../../ui/Time";
import { Untrusted } from "../../ui/Untrusted";
import { ToolList } from "./ToolList";

const gradeTone = (grade: string) => (grade < "C" ? "good" : grade < "D" ? "warn" : "bad");

function Finding({ kind, severity, tool, evidence, rule }: ScanRecord["findings"][number]) {
  return (
    <li>
      <div class="row">
        <strong class="grow">{sentence(kind).replace("tls", "TLS")}</strong>
        <Badge tone={SEVERITY_TONES[severity]}>{severity}</Badge>
      </div>
      {tool && <Untrusted mono text={tool} />}
      <Untrusted text={evidence} />
      <span class="muted">
        Remedy: <Untrusted text={rule} />
      </span>
    </li>
  );
}

function Report({ server, grade, score, tokens, findings }: ScanRecord) {
  const facts = {
    "Calls itself": `${server.name} ${server.version}`.trim(),
    Revision: server.revision,
    Verified: server.verified,
    Authentication: server.authentication,
    Offers: server.capabilities.join(", "),
    "Tokens to list": `${number(tokens.before)}, or ${number(tokens.after)} behind the policy`,
  };
  return (
    <>
      <div class="row">
        <span class={`grade ${gradeTone(grade)}`} role="img" aria-label={`Grade ${grade}`}>
          {grade}
        </span>
        <p>
          <strong>Score {score}</strong>
          <br />
          <span class="muted">{counted(findings.length, "finding")}</span>
        </p>
      </div>
      <Facts of={facts} />
      <Paged items={findings} size={10}>
        {(page) => (
          <ul class="findings" aria-label="Findings">
            {page.map((finding, at) => (
              <Finding key={at} {...finding} />
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}

export function Scan({ server }: { server: string }) {
  const loading = useLoad(
    useCallback((signal) => api("get", "/servers/{server}/tools", { path: { server }, signal }), [server]),
  );
  async function scanAgain() {
    await api("get", "/servers/{server}/tools", { path: { server }, query: { fresh: true } });
    loading.reload();
  }
  return (
    <Loaded from={loading} meanwhile="Asking the server for its tools…">
      {({ scanned, error, record, tools }) => (
        <>
          {error !== null && (
            <Notice tone="warn">
              <strong>The scan failed,</strong> so these are only the tools that the policy names.
              <Untrusted block text={error} />
            </Notice>
          )}
          <div class="with-aside">
            <ToolList server={server} tools={tools} />
            <Panel
              title="Scan"
              actions={
                <>
                  <small class="muted">
                    <Ago time={scanned} />
                  </small>
                  <Button class="small" onClick={scanAgain}>
                    Scan again
                  </Button>
                </>
              }
            >
              {record ? <Report {...record} /> : <p class="muted">There is no record.</p>}
            </Panel>
          </div>
        </>
      )}
    </Loaded>
  );
}
