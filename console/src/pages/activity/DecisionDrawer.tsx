import { useCallback, useLayoutEffect, useRef } from "preact/hooks";
import { api } from "../../api/client";
import type { Explanation } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { link } from "../../state/route";
import { moment, number, sentence } from "../../text/format";
import { OutcomeBadge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { Facts } from "../../ui/Facts";
import { Icon } from "../../ui/Icon";
import { Loaded } from "../../ui/Loaded";
import { Notice } from "../../ui/Notice";
import { PauseButton } from "../../ui/PauseButton";
import { Steps } from "../../ui/Steps";
import { Untrusted } from "../../ui/Untrusted";
import { subjectOf } from "./Decisions";

function ending({ ended, duration_ms: milliseconds, error_code: code }: NonNullable<Explanation["result"]>) {
  return `${sentence(ended)}${code === undefined ? "" : ` ${code}`}, after ${number(milliseconds)} ms`;
}

function Details({ record, why, steps, steps_note: note, arguments: values, result }: Explanation) {
  const facts = {
    Time: moment(record.time),
    Caller: record.caller,
    Address: record.address,
    Server: record.server,
    Method: record.method,
    Code: record.code,
    Rule: record.rule,
    "Approved by": record.approved_by,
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
        <OutcomeBadge {...record} />
      </div>
      <Notice tone="plain">
        <Untrusted block text={why} />
      </Notice>
      <Facts of={facts} />
      {values !== null && (
        <section>
          <h3>Recorded arguments</h3>
          <div class="code">
            <Untrusted block mono text={values} />
          </div>
        </section>
      )}
      <section>
        <h3>Steps</h3>
        <Steps steps={steps} />
        <p class="muted">
          <Untrusted block text={note} />
        </p>
      </section>
      <div class="row">
        {record.approval_id && (
          <a class="button small" href={link("approvals", record.approval_id)}>
            Open the request
          </a>
        )}
        <a class="button small" href={link("policy", record.server, { tool: record.tool })}>
          Open the policy
        </a>
        <PauseButton kind="caller" name={record.caller} />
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
