import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { number } from "../text/format";
import { Button } from "./Button";

interface Props<T> {
  items: readonly T[];
  size: number;
  children: (page: T[]) => ComponentChildren;
}

/** Keeps the page small however long the list is. */
export function Paged<T>({ items, size, children }: Props<T>) {
  const [wanted, setWanted] = useState(0);
  const offset = size * Math.min(wanted, Math.max(0, Math.ceil(items.length / size) - 1));
  return (
    <>
      {children(items.slice(offset, offset + size))}
      <Pager offset={offset} size={size} total={items.length} onMove={(to) => setWanted(to / size)} />
    </>
  );
}

interface PagerProps {
  offset: number;
  size: number;
  total: number;
  onMove: (offset: number) => void;
}

export function Pager({ offset, size, total, onMove }: PagerProps) {
  const ref = useRef<HTMLDivElement>(null);
  if (total <= size && offset === 0) return null;
  function move(to: number) {
    onMove(to);
    const list = ref.current?.previousElementSibling;
    if (list && list.getBoundingClientRect().top < 0) list.scrollIntoView();
  }
  return (
    <div ref={ref} class="pager">
      <span class="grow muted" role="status">
        {number(offset + 1)}–{number(Math.min(offset + size, total))} of {number(total)}
      </span>
      <Button
        class="small"
        repeats
        whyNot={offset === 0 && "This is the first page."}
        onClick={() => move(offset - size)}
      >
        Previous
      </Button>
      <Button
        class="small"
        repeats
        whyNot={offset + size >= total && "This is the last page."}
        onClick={() => move(offset + size)}
      >
        Next
      </Button>
    </div>
  );
}
