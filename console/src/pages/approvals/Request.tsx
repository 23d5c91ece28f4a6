import { useCallback, useEffect, useRef } from "preact/hooks";
import { api, hasStatus } from "../../api/client";
import type { Approval, WholeApproval } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { useNow } from "../../state/clock";
import { link } from "../../state/route";
import { RiskBadge, type Tone } from "../../ui/Badge";
import { Fact } from "../../ui/Layout";
import { Loaded } from "../../ui/Loaded";
import { Notice } from "../../ui/Notice";
import { Ago, Countdown } from "../../ui/Time";
import { Untrusted } from "../../ui/Untrusted";
import { Arguments } from "./Arguments";
import { DecisionForm } from "./DecisionForm";

const ENDINGS: Record<Exclude<Approval["state"], "pending">, [Tone, string]> = {
  approved: ["good", "Approved"],
  used: ["good", "Approved"],
  denied: ["bad", "Denied"],
  expired: ["plain", "Expired"],
};

function Onward({ next }: { next: string | undefined }) {
  if (next === undefined) return null;
  return (
    <a class="button" href={link("approvals", next)}>
      Next request
    </a>
  );
}

function Ending({
  request: { state, by, decided, note },
  next,
}: {
  request: Approval;
  next: string | undefined;
}) {
  if (state === "pending") return null;
  const [tone, word] = ENDINGS[state];
  return (
    <Notice tone={tone} actions={<Onward next={next} />}>
      <strong>{word}</strong>
      {by && decided && (
        <>
          {" "}
          by <Untrusted text={by} />, <Ago time={decided} />
        </>
      )}
      . {note && <Untrusted block text={note} />}
    </Notice>
  );
}

function TimeLeft({ expires }: { expires: string }) {
  const urgent = Date.parse(expires) - useNow() < 60_000;
  return (
    <span class={`badge ${urgent ? "bad" : "plain"}`}>
      <Countdown to={expires} /> left
    </span>
  );
}

function Call({ request }: { request: WholeApproval }) {
  const { tool, caller, address, server, rule, risk, approvers, created, expires, state } = request;
  return (
    <>
      <div class="row">
        <h2 class="grow subject">
          <Untrusted mono text={tool} />
        </h2>
        {state === "pending" && <TimeLeft expires={expires} />}
      </div>
      <dl class="facts loose">
        <Fact name="Caller">
          <a href={link("activity", undefined, { caller })}>
            <Untrusted text={caller} />
          </a>{" "}
          <span class="muted">
            <Untrusted text={address} />
          </span>
        </Fact>
        <Fact name="Server">
          <a href={link("servers", server)}>{server}</a>
        </Fact>
        <Fact name={risk.from === "name" ? "Risk, by its name alone" : "Risk"}>
          <RiskBadge {...risk} />
        </Fact>
        <Fact name="Rule">
          <Untrusted text={rule} />
        </Fact>
        <Fact name="Asked">
          <Ago time={created} />
        </Fact>
        {approvers.length > 0 && (
          <Fact name="Approver's role">
            <Untrusted text={approvers.map((roles) => roles.join(" or ")).join(", and ")} />
          </Fact>
        )}
      </dl>
      {state === "pending" ? (
        <Arguments fields={request.fields} />
      ) : (
        <p class="muted">Arguments are kept only while a request waits.</p>
      )}
    </>
  );
}

interface Props {
  id: string;
  queued: boolean;
  next: string | undefined;
  takesFocus: boolean;
}

export function Request({ id, queued, next, takesFocus }: Props) {
  const ref = useRef<HTMLElement>(null);
  const loading = useLoad(
    useCallback((signal) => api("get", "/approvals/{id}", { path: { id }, signal }), [id]),
  );
  const { reload } = loading;

  // It leaves the queue when anybody decides it, or it expires.
  useEffect(() => (queued ? reload : undefined), [queued, reload]);

  function bringIntoView() {
    ref.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  useEffect(() => {
    if (takesFocus) bringIntoView();
  }, [takesFocus]);

  function onDecided() {
    reload();
    bringIntoView();
  }

  return (
    <article ref={ref} class="card stack request" aria-label="Request" tabIndex={-1}>
      {hasStatus(loading.error, 404) ? (
        <Notice tone="plain" actions={<Onward next={next} />}>
          <strong>This request is gone.</strong> It has expired, or the link is wrong. If the agent tries
          again, there will be a new one.
        </Notice>
      ) : (
        <Loaded from={loading}>
          {(request) => (
            <>
              <Ending request={request} next={next} />
              <Call request={request} />
              {request.state === "pending" && <DecisionForm request={request} onDecided={onDecided} />}
            </>
          )}
        </Loaded>
      )}
    </article>
  );
}
