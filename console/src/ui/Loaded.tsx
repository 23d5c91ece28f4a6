import type { ComponentChildren } from "preact";
import type { Loading } from "../api/useLoad";
import { Button } from "./Button";
import { Failure } from "./Notice";

export function Spinner({ children = "Loading…" }: { children?: string }) {
  return (
    <p class="spinner" role="status">
      {children}
    </p>
  );
}

interface Props<T> {
  from: Loading<T>;
  meanwhile?: string;
  children: (data: T) => ComponentChildren;
}

/** The last data stays on the page beside an error. */
export function Loaded<T>({ from: { data, error, reload }, meanwhile, children }: Props<T>) {
  const failed = error !== undefined;
  return (
    <>
      {failed && <Failure error={error} actions={<Button onClick={reload}>Try again</Button>} />}
      {data === undefined ? !failed && <Spinner>{meanwhile}</Spinner> : children(data)}
    </>
  );
}
