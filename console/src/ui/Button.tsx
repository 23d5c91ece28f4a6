import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../api/client";
import type { Level } from "../api/types";
import { may } from "../state/session";
import { complain, tell } from "../state/toasts";

interface Props {
  /** While a promise from it is open the button is busy, and a rejection is shown. */
  onClick: () => unknown;
  class?: string;
  /** Its name, where the content is an icon or needs its context. */
  label?: string;
  needs?: Level;
  /** Also takes the second click of a double click. Others ignore that, since it was aimed at whatever was here before. */
  repeats?: boolean;
  /** Disables it. It can still be focused, and gives this reason when pressed. */
  whyNot?: string | false | null;
  children: ComponentChildren;
}

export function Button({
  onClick,
  class: kind = "",
  label,
  needs = "viewer",
  repeats,
  whyNot,
  children,
}: Props) {
  const [busy, setBusy] = useState(false);
  const reason = may(needs) ? whyNot || undefined : `Only an ${needs} can do this.`;

  async function press(event: MouseEvent) {
    if (reason) return tell(reason);
    if (busy || (!repeats && event.detail > 1)) return;
    setBusy(true);
    try {
      await onClick();
    } catch (error) {
      complain(messageOf(error));
    }
    setBusy(false);
  }

  return (
    <button
      type="button"
      class={`button ${kind}`}
      aria-label={label}
      aria-busy={busy}
      aria-disabled={reason !== undefined}
      title={reason ?? label}
      onClick={(event) => void press(event)}
    >
      {children}
    </button>
  );
}
