import type { Diagnostic } from "../../api/types";
import type { Loading } from "../../api/useLoad";
import { sentence } from "../../text/format";
import { Badge } from "../../ui/Badge";
import { Icon } from "../../ui/Icon";
import { Loaded } from "../../ui/Loaded";
import { Untrusted } from "../../ui/Untrusted";

export const hasMistakes = (diagnostics: Diagnostic[]) =>
  diagnostics.some(({ severity }) => severity === "mistake");

interface Props {
  validation: Loading<Diagnostic[]>;
  file: string;
  onReveal: (diagnostic: Diagnostic) => void;
}

export function Diagnostics({ validation, file, onReveal }: Props) {
  const item = (diagnostic: Diagnostic, at: number) => (
    <li key={at}>
      <Badge tone={diagnostic.severity === "mistake" ? "bad" : "warn"}>{sentence(diagnostic.severity)}</Badge>{" "}
      {diagnostic.file === file ? (
        <button type="button" class="link" onClick={() => onReveal(diagnostic)}>
          Line {diagnostic.line}
        </button>
      ) : (
        <Untrusted mono text={`${diagnostic.file}:${diagnostic.line}`} />
      )}{" "}
      <Untrusted text={diagnostic.message} />
    </li>
  );
  return (
    <section class="diagnostics" aria-label="Diagnostics" aria-live="polite" aria-busy={validation.stale}>
      <Loaded from={validation} meanwhile="Checking…">
        {(diagnostics) =>
          diagnostics.length > 0 ? (
            <ul>{diagnostics.map(item)}</ul>
          ) : (
            <p class="row muted">
              <Icon name="check" /> No mistakes.
            </p>
          )
        }
      </Loaded>
    </section>
  );
}
