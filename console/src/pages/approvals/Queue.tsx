import { useCallback } from "preact/hooks";
import { api } from "../../api/client";
import type { Approval } from "../../api/types";
import { useLoad } from "../../api/useLoad";
import { link } from "../../state/route";
import { number } from "../../text/format";
import { RiskBadge } from "../../ui/Badge";
import { Paged } from "../../ui/Paged";
import { Countdown } from "../../ui/Time";
import { Untrusted } from "../../ui/Untrusted";

function Page({ requests, open }: { requests: Approval[]; open: string }) {
  const ids = requests.map(({ id }) => id).join();
  const previews = useLoad(
    useCallback((signal) => api("get", "/previews", { query: { ids }, signal }), [ids]),
  );
  return (
    <div>
      {requests.map(({ id, tool, caller, server, risk, expires }) => (
        <a key={id} class="choice" href={link("approvals", id)} aria-current={id === open}>
          <strong class="clamp">
            <Untrusted mono text={tool} />
          </strong>
          <span class="clamp muted">
            <Untrusted text={caller} /> on <Untrusted text={server} />
          </span>
          {previews.data?.[id]?.map((line) => (
            <small key={line}>
              <Untrusted mono text={line} />
            </small>
          ))}
          <span class="row spread">
            <RiskBadge {...risk} />
            <span class="muted">
              <Countdown to={expires} />
            </span>
          </span>
        </a>
      ))}
    </div>
  );
}

export function Queue({ approvals, open, beyond }: { approvals: Approval[]; open: string; beyond: number }) {
  return (
    <nav class="card flush queue" aria-label="Waiting">
      {approvals.length === 0 ? (
        <p class="pager muted">Nothing is waiting.</p>
      ) : (
        <Paged items={approvals} size={20}>
          {(page) => <Page requests={page} open={open} />}
        </Paged>
      )}
      {beyond > 0 && <p class="pager muted">{number(beyond)} newer ones follow.</p>}
    </nav>
  );
}
