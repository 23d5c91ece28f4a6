import type { ComponentChildren } from "preact";
import { messageOf } from "../api/client";
import type { Tone } from "./Badge";
import { Untrusted } from "./Untrusted";

interface Props {
  tone: Tone;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Notice({ tone, actions, children }: Props) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <div class="grow">{children}</div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

export function Failure({ error, actions }: { error: unknown; actions?: ComponentChildren }) {
  return (
    <Notice tone="bad" actions={actions}>
      <Untrusted block text={messageOf(error)} />
    </Notice>
  );
}
