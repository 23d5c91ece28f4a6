import type { ComponentChildren } from "preact";
import { Table } from "./Layout";
import { Paged } from "./Paged";
import { Untrusted } from "./Untrusted";

interface Props<T> {
  title: string;
  about: string;
  /** How the first one comes to be. */
  ifEmpty: ComponentChildren;
  items: readonly T[];
  keyOf: (item: T) => string;
  /** What each column shows, by its heading. */
  columns: Record<string, (item: T) => ComponentChildren>;
}

/** A titled list of things that can be taken away one by one. */
export function Records<T>({ title, about, ifEmpty, items, keyOf, columns }: Props<T>) {
  const row = (item: T) => (
    <tr key={keyOf(item)}>
      {Object.entries(columns).map(([label, read]) => {
        const content = read(item);
        return (
          <td key={label} data-label={label === "Actions" ? undefined : label}>
            {typeof content === "string" ? <Untrusted text={content} /> : content}
          </td>
        );
      })}
    </tr>
  );
  return (
    <section class="stack records" aria-label={title}>
      <div>
        <h2>{title}</h2>
        <p class="muted">{items.length === 0 ? ifEmpty : about}</p>
      </div>
      {items.length > 0 && (
        <div class="card flush">
          <Paged items={items} size={50}>
            {(page) => (
              <Table name={title} columns={Object.keys(columns)}>
                {page.map(row)}
              </Table>
            )}
          </Paged>
        </div>
      )}
    </section>
  );
}
