import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Failure } from "./Notice";

interface Props {
  submit: string;
  /** A rejection is shown in the form. */
  onSubmit: () => Promise<unknown>;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Form({ submit, onSubmit, actions, children }: Props) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>(undefined);

  function send(event: Event) {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    setError(undefined);
    void onSubmit()
      .catch(setError)
      .finally(() => setBusy(false));
  }

  return (
    <form class="stack" onSubmit={send}>
      {children}
      {error !== undefined && <Failure error={error} />}
      <div class="row">
        <button class="button primary" aria-busy={busy}>
          {submit}
        </button>
        {actions}
      </div>
    </form>
  );
}
