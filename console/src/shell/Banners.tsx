import type { Overview } from "../api/types";
import { outage, overview } from "../state/overview";
import { resume } from "../state/pauses";
import { link } from "../state/route";
import { useStore } from "../state/store";
import { useNewTokens } from "../state/tokens";
import { Button } from "../ui/Button";
import { Notice } from "../ui/Notice";
import { Ago } from "../ui/Time";
import { Untrusted } from "../ui/Untrusted";

function PauseBanner({ paused, by, since, note }: Overview["pauses"][number]) {
  return (
    <Notice
      tone={paused === "all" ? "bad" : "warn"}
      actions={
        <Button needs="admin" onClick={() => resume(paused)}>
          Resume
        </Button>
      }
    >
      <strong>
        {paused === "all" ? (
          "All calls are paused."
        ) : (
          <>
            The <Untrusted text={paused} /> is paused.
          </>
        )}
      </strong>{" "}
      By <Untrusted text={by} />, <Ago time={since} />. <Untrusted text={note} />
    </Notice>
  );
}

export function Banners({ page }: { page: string }) {
  const tokens = useNewTokens();
  const lost = useStore(outage);
  const live = useStore(overview);
  return (
    <>
      {lost !== undefined && (
        <Notice tone="bad">
          <strong>Connection lost.</strong> This page may be out of date, and keeps trying.{" "}
          <Untrusted text={lost} />
        </Notice>
      )}
      {tokens.length > 0 && page !== "grants" && (
        <Notice
          tone="warn"
          actions={
            <a class="button" href={link("grants")}>
              Show it
            </a>
          }
        >
          A new token is waiting to be copied. It is lost if this tab is closed.
        </Notice>
      )}
      {live?.pauses.map((pause) => (
        <PauseBanner key={pause.paused} {...pause} />
      ))}
      {live?.troubles.map((trouble) => (
        <Notice key={trouble} tone="warn">
          <Untrusted block text={trouble} />
        </Notice>
      ))}
    </>
  );
}
