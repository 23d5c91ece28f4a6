import type { Overview } from "../api/types";
import { outage, overview } from "../state/overview";
import { resume } from "../state/pauses";
import { useStore } from "../state/store";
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

export function Banners() {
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
