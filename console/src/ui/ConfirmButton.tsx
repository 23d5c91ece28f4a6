import type { ComponentChildren, ComponentProps } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "./Button";

interface Question {
  verb: string;
  question: string;
  onConfirm: () => unknown;
  /** What will follow. */
  children: ComponentChildren;
}

function Dialog({ verb, question, onConfirm, onClose, children }: Question & { onClose: () => void }) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => ref.current?.showModal(), []);
  const close = () => ref.current?.close();
  function confirm() {
    close();
    return onConfirm();
  }
  return (
    <dialog ref={ref} class="card stack" aria-label={question} onClose={onClose}>
      <h2>{question}</h2>
      <p>{children}</p>
      <div class="row">
        <Button onClick={close}>Cancel</Button>
        <Button class="danger" onClick={confirm}>
          {verb}
        </Button>
      </div>
    </dialog>
  );
}

type Props = Question & Pick<ComponentProps<typeof Button>, "class" | "label" | "needs">;

/** A button for what cannot be undone. */
export function ConfirmButton({ class: kind, label, needs, ...question }: Props) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button class={kind} label={label} needs={needs} onClick={() => setAsking(true)}>
        {question.verb}
      </Button>
      {asking && <Dialog {...question} onClose={() => setAsking(false)} />}
    </>
  );
}
