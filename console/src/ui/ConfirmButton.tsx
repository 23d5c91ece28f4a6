import type { ComponentChildren, ComponentProps } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./Button";
import { Dialog } from "./Dialog";

interface Props extends Pick<ComponentProps<typeof Button>, "class" | "label" | "needs"> {
  verb: string;
  question: string;
  onConfirm: () => unknown;
  /** There is nothing to lose just now, so it does not ask. */
  sure?: boolean;
  /** What will follow. */
  children: ComponentChildren;
}

/** A button for what cannot be undone. */
export function ConfirmButton({ verb, question, onConfirm, sure, children, ...look }: Props) {
  const [asking, setAsking] = useState(false);
  function confirm(close: () => void) {
    close();
    return onConfirm();
  }
  return (
    <>
      <Button {...look} onClick={sure ? onConfirm : () => setAsking(true)}>
        {verb}
      </Button>
      {asking && (
        <Dialog title={question} onClose={() => setAsking(false)}>
          {(close) => (
            <>
              <p>{children}</p>
              <div class="row">
                <Button onClick={close}>Cancel</Button>
                <Button class="danger" onClick={() => confirm(close)}>
                  {verb}
                </Button>
              </div>
            </>
          )}
        </Dialog>
      )}
    </>
  );
}
