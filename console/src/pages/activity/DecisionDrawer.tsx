import { useCallback, useLayoutEffect, useRef } from "preact/hooks";
import { api } from "../../api/client";
import type { Explanation } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { link } from "../../state/route";
import { moment, number, sentence } from "../../text/format";
import { Button } from "../../ui/Button";
import { Facts } from "../../ui/Facts";
import { Icon } from "../../ui/Icon";
import { Json } from "../../ui/Json";
import { Loaded } from "../../ui/Loaded";
import { Notice } from "../../ui/Notice";
import { PauseButton } from "../../ui/PauseButton";
import { RulePlace } from "../../ui/RulePlace";
import { Steps } from "../../ui/Steps";
import { Untrusted } from "../../ui/Untrusted";
import { DecisionBadge } from "./DecisionBadge";
import { subjectOf } from "./Decisions";

function ending({ ended, duration_ms: milliseconds, error_code: code }: NonNullable<Explanation["result"]>) {
  return `${sentence(ended)}${code === undefined ? "" : ` ${code}`}, after ${number(milliseconds)} ms`;
}

function Recorded({ title, json }: { title: string; json: string }) {
  return (
    <section>
      <h3>{title}</h3>
      <div class="code">
        <Json text={json} />
      </div>
    </section>
  );
}

function Answer({ result, answer }: Explanation) {
  if (answer !== null) return <Recorded title="Recorded result" json={answer} />;
  if (!result) return null;
  return (
    <p class="muted">
      {result.result_omitted ? (
        "Its result was too large to keep."
      ) : (
        <>
          Its result was not kept. <code>audit.results</code> in the config chooses which are.
        </>
      )}
    </p>
  );
}

const whileWaiting = ({ request }: Explanation) =>
  request?.state === "pending" || request?.state === "unknown" ? 2000 : undefined;

function Details(explanation: Explanation) {
  const {
    record,
    request,
    why,
    steps,
    steps_note: note,
    arguments: values,
    result,
    trace_url: trace,
  } = explanation;
  const facts = {
    Time: moment(record.time),
    Caller: record.caller,
    Address: record.address,
    Server: record.server,
    Method: record.method,
    Code: record.code,
    Rule: record.rule,
    "Approved by": record.approved_by,
    "Decided by": request?.by,
    Ended: result && ending(result),
    "Argument keys": values === null ? record.argument_keys?.join(", ") : undefined,
    Id: record.id,
    Trace: record.trace_id,
  };
  return (
    <>
      <div class="row">
        <p class="grow subject">
          <Untrusted mono text={subjectOf(record)} />
        </p>
        <DecisionBadge record={record} request={request} />
      </div>
      <Notice tone="plain">
        {request && <strong>The agent was told:</strong>}
        <Untrusted block text={why} />
        <small class="muted">
          <RulePlace {...record} />
        </small>
      </Notice>
      <Facts of={facts} />
      {values !== null && <Recorded title="Recorded arguments" json={values} />}
      <Answer {...explanation} />
      {(steps.length > 0 || note) && (
        <section>
          <h3>Steps</h3>
          <Steps steps={steps} />
          <p class="muted">
            <Untrusted block text={note} />
          </p>
        </section>
      )}
      {record.trace_id && trace === null && (
        <p class="muted">
          With <code>admin.trace_url</code> in the config, there is a link to its trace here.
        </p>
      )}
      <div class="row">
        {trace !== null && (
          <a class="button small" href={trace} target="_blank" rel="noreferrer">
            Open the trace
          </a>
        )}
        {record.approval_id && request?.state === "pending" && (
          <a class="button small" href={link("approvals", record.approval_id)}>
            Open the request
          </a>
        )}
        {record.by_grant ? (
          <a
            class="button small"
            href={link("access", undefined, { caller: record.caller, server: record.server })}
          >
            See what the grant allows
          </a>
        ) : (
          record.status === undefined && (
            <a class="button small" href={link("policy", record.server, { tool: record.tool })}>
              Open the policy
            </a>
          )
        )}
        {record.caller && <PauseButton kind="caller" name={record.caller} />}
      </div>
    </>
  );
}

/** Not modal, so that the emergency stop stays one click away. */
export function DecisionDrawer({
  id,
  at,
  onClose,
}: {
  id: string;
  at: string | undefined;
  onClose: () => void;
}) {
  const loading = useLoad(
    useCallback((signal) => api("get", "/activity/{id}", { path: { id }, query: { at }, signal }), [id, at]),
    whileWaiting,
  );
  const ref = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    ref.current?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    };
  }, []);

  return (
    <section
      ref={ref}
      class="drawer stack"
      role="dialog"
      aria-label="Decision"
      tabIndex={-1}
      onKeyDown={(event) => event.key === "Escape" && onClose()}
    >
      <div class="row">
        <h2 class="grow">Decision</h2>
        <Button class="quiet" label="Close" onClick={onClose}>
          <Icon name="close" />
        </Button>
      </div>
      <Loaded from={loading}>{(explanation) => <Details {...explanation} />}</Loaded>
    </section>
  );
}
