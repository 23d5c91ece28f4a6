// The frames that pages are made of.
import type { ComponentChildren } from "preact";
import { Icon, type IconName } from "./Icon";

interface Titled {
  title: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function PageHead({ title, actions, children }: Titled) {
  return (
    <div class="page-head">
      <div class="grow">
        <h1>{title}</h1>
        <p class="muted">{children}</p>
      </div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

export function Panel({ title, actions, children }: Titled) {
  return (
    <section class="card stack" aria-label={title}>
      <div class="row">
        <h2 class="grow">{title}</h2>
        {actions}
      </div>
      {children}
    </section>
  );
}

export function Empty({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p class="muted">{children}</p>
    </div>
  );
}

export function Table({
  name,
  columns,
  children,
}: {
  name: string;
  columns: string[];
  children: ComponentChildren;
}) {
  return (
    <table class={name.toLowerCase().replaceAll(" ", "-")} aria-label={name}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}
