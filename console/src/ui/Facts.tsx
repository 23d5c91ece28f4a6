import type { ComponentChildren } from "preact";
import { Untrusted } from "./Untrusted";

export function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/** Texts by their names, less those that are empty. */
export function Facts({ of }: { of: Record<string, string | null | undefined> }) {
  return (
    <dl class="facts">
      {Object.entries(of).map(
        ([name, text]) =>
          text && (
            <Fact key={name} name={name}>
              <Untrusted text={text} />
            </Fact>
          ),
      )}
    </dl>
  );
}
