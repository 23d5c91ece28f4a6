import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  title: string;
  onClose: () => void;
  /** Closing it with the function that this is given returns the focus to where it was. */
  children: (close: () => void) => ComponentChildren;
}

export function Dialog({ title, onClose, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => ref.current?.showModal(), []);
  return (
    <dialog ref={ref} class="card stack" aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children(() => ref.current?.close())}
    </dialog>
  );
}
