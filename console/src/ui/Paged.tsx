import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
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
  const last = Math.max(0, Math.ceil(items.length / size) - 1);
  const page = Math.min(wanted, last);
  const shown = items.slice(page * size, (page + 1) * size);
  return (
    <>
      {children(shown)}
      {last > 0 && (
        <div class="pager">
          <span class="grow muted" role="status">
            {number(page * size + 1)}–{number(page * size + shown.length)} of {number(items.length)}
          </span>
          <Button
            class="small"
            whyNot={page === 0 && "This is the first page."}
            onClick={() => setWanted(page - 1)}
          >
            Previous
          </Button>
          <Button
            class="small"
            whyNot={page === last && "This is the last page."}
            onClick={() => setWanted(page + 1)}
          >
            Next
          </Button>
        </div>
      )}
    </>
  );
}
