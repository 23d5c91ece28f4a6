import { useCallback, useEffect, useRef } from "preact/hooks";
import { api, hasStatus } from "../../api/client";
import type { Approval } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { link } from "../../state/route";
import type { Tone } from "../../ui/Badge";
import { Loaded } from "../../ui/Loaded";
import { Notice } from "../../ui/Notice";
import { Ago } from "../../ui/Time";
import { Untrusted } from "../../ui/Untrusted";
import { Call } from "./Call";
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
  request: { state, by, decided, note, tool, caller, server },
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
      . It was the call of <Untrusted mono text={tool} /> by <Untrusted text={caller} /> on{" "}
      <Untrusted text={server} />.{note && <Untrusted block text={note} />}
    </Notice>
  );
}

/** One that is not in the queue has just left it, or lies beyond its end. */
const whilePending = ({ state }: Approval) => (state === "pending" ? 2000 : undefined);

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
    queued ? undefined : whilePending,
  );
  const { reload } = loading;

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
          {(request) =>
            request.state === "pending" ? (
              <>
                <Call request={request} />
                <DecisionForm request={request} onDecided={onDecided} />
              </>
            ) : (
              <Ending request={request} next={next} />
            )
          }
        </Loaded>
      )}
    </article>
  );
}
