import { useLayoutEffect, useState } from "preact/hooks";
import { describeRequest, notify } from "../state/notifications";
import { overview } from "../state/overview";

/** Tells the desktop and screen readers of each request that arrives. */
export function Announcer() {
  const [news, setNews] = useState({ id: "", text: "" });

  // It watches the store itself, since effects after a redraw are delayed in a background tab.
  useLayoutEffect(() => {
    let known: Set<string> | undefined;
    return overview.watch((live) => {
      if (!live?.store_up) return;
      for (const request of live.approvals) {
        if (!known || known.has(request.id)) continue;
        notify(request);
        setNews({ id: request.id, text: `New request: ${describeRequest(request)}` });
      }
      known = new Set(live.approvals.map(({ id }) => id));
    });
  }, []);

  return (
    <div class="unseen" aria-live="polite">
      <p key={news.id}>{news.text}</p>
    </div>
  );
}
