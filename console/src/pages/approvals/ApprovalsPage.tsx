// One request is open at a time, and another takes its place only when the person asks. So however
// the queue moves, Approve always belongs to the call that they were reading.
import { useLayoutEffect, useState } from "preact/hooks";
import { askPermission, permission } from "../../state/notifications";
import { link } from "../../state/route";
import { useStore } from "../../state/store";
import { counted } from "../../text/format";
import { Button } from "../../ui/Button";
import { Icon } from "../../ui/Icon";
import { Empty, PageHead } from "../../ui/Layout";
import type { PageProps } from "../props";
import { Queue } from "./Queue";
import { Request } from "./Request";
import { StandingApprovals } from "./StandingApprovals";

/** How long the last request's outcome stays before the inbox is shown as empty. */
const LINGER_MS = 5000;

function NotifyButton() {
  switch (useStore(permission)) {
    case "default":
      return (
        <Button onClick={askPermission}>
          <Icon name="bell" /> Notify me
        </Button>
      );
    case "granted":
      return <span class="muted">Notifications are on</span>;
    case "denied":
      return <span class="muted">Notifications are blocked in this browser</span>;
    case undefined:
      return null;
  }
}

export function ApprovalsPage({ route, overview: { approvals, pending, store_up: storeUp } }: PageProps) {
  const oldest = approvals[0]?.id;
  const [kept, setKept] = useState<string>();
  const open = route.item ?? kept ?? oldest;

  useLayoutEffect(() => {
    if (route.item !== undefined) return setKept(undefined);
    if (oldest !== undefined) return setKept((id) => id ?? oldest);
    const timer = setTimeout(() => setKept(undefined), LINGER_MS);
    return () => clearTimeout(timer);
  }, [route.item, oldest]);

  return (
    <>
      <PageHead title="Approvals" actions={<NotifyButton />}>
        {pending === 0
          ? "Calls that a rule holds for a person."
          : `${counted(pending, "call")} waiting, oldest first.`}
      </PageHead>
      {!storeUp ? (
        <div class="card">
          <Empty icon="stop" title="The store cannot be reached">
            Calls may be waiting, and none can be shown or decided until it is back. Check that it is running.
          </Empty>
        </div>
      ) : open === undefined ? (
        <div class="card">
          <Empty icon="check" title="Nothing is waiting">
            Calls appear here as they meet a rule with <code>action: require_approval</code>. To add one,
            press “Ask approval” on a tool under <a href={link("servers")}>Servers</a>.
          </Empty>
        </div>
      ) : (
        <div class="inbox">
          <Request
            key={open}
            id={open}
            queued={approvals.some(({ id }) => id === open)}
            next={approvals.find(({ id }) => id !== open)?.id}
            takesFocus={route.item !== undefined}
          />
          <Queue approvals={approvals} open={open} beyond={pending - approvals.length} />
        </div>
      )}
      {storeUp && <StandingApprovals />}
    </>
  );
}
