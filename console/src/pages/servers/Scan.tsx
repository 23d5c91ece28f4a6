import { useCallback, useEffect } from "preact/hooks";
import { api } from "../../api/client";
import type { Diagnostic, ScanRecord, Tools } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { link } from "../../state/route";
import { baseName, counted, number, sentence } from "../../text/format";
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

const MOST_MISMATCHES = 5;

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

function Mismatches({ server, mismatches }: { server: string; mismatches: Diagnostic[] }) {
  if (mismatches.length === 0) return null;
  return (
    <Notice
      tone="warn"
      actions={
        <a class="button" href={link("policy", server)}>
          Open the policy
        </a>
      }
    >
      <strong>The policy does not fit what the server offers.</strong>
      {mismatches.slice(0, MOST_MISMATCHES).map(({ file, line, message }, at) => (
        <Untrusted key={at} block text={`${baseName(file)}:${line}: ${message}`} />
      ))}
      {mismatches.length > MOST_MISMATCHES &&
        `The policy's page has the other ${mismatches.length - MOST_MISMATCHES}.`}
    </Notice>
  );
}

/** Counts move without notice, so the forecasts are asked for again, and less often for a long list. */
const soonOrLater = ({ tools }: Tools) => Math.max(3000, 5 * tools.length);

interface Props {
  server: string;
  /** Empty for any. */
  caller: string;
  /** Changes when a policy or a pause does. */
  news: string;
  onScanned: () => void;
}

export function Scan({ server, caller, news, onScanned }: Props) {
  const loading = useLoad(
    useCallback(
      (signal) => api("get", "/servers/{server}/tools", { path: { server }, query: { caller }, signal }),
      [server, caller],
    ),
    soonOrLater,
    news,
  );
  const scanned = loading.data?.scanned;
  useEffect(onScanned, [onScanned, scanned]);
  async function scanAgain() {
    loading.replace(
      await api("get", "/servers/{server}/tools", { path: { server }, query: { caller, fresh: true } }),
    );
  }
  // An old forecast must not pass for the present one.
  const isCurrent = !loading.stale && loading.error === undefined;
  return (
    <Loaded from={loading} meanwhile="Asking the server for its tools…">
      {({ scanned, error, record, tools, mismatches, in_shadow: inShadow }) => (
        <>
          <Mismatches server={server} mismatches={mismatches} />
          {error !== null && (
            <Notice tone="warn">
              <strong>The scan failed,</strong> so these are only the tools that the policy names.
              <Untrusted block text={error} />
            </Notice>
          )}
          <div class="with-aside">
            <ToolList server={server} tools={tools} inShadow={inShadow} isCurrent={isCurrent} />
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
              {record ? (
                <Report {...record} />
              ) : (
                <p class="muted">There is no record. Mend what the message above names, and scan again.</p>
              )}
            </Panel>
          </div>
        </>
      )}
    </Loaded>
  );
}
