import { useMemo } from "preact/hooks";
import type { PolicyFile } from "../../api/types";
import type { Draft } from "../../state/drafts";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/Notice";
import { Diff } from "./editor/Diff";
import { merge } from "./editor/merge";

interface Props {
  draft: Draft;
  file: PolicyFile;
  onResolve: (draft: Draft) => void;
}

/** Neither way out saves anything: the result is shown against the new file first. */
export function Conflict({ draft: { base, text }, file, onResolve }: Props) {
  const merged = useMemo(() => merge(base.text, text, file.text), [base.text, text, file.text]);
  return (
    <section class="card flush conflict" aria-label="The other change">
      <Notice
        tone="warn"
        actions={
          <>
            {merged !== undefined && (
              <Button onClick={() => onResolve({ base: file, text: merged })}>Keep both</Button>
            )}
            <Button onClick={() => onResolve({ base: file, text })}>Keep only mine</Button>
          </>
        }
      >
        <strong>The file changed while you were editing.</strong> This is the other change
        {merged === undefined && ", which touches the same lines as yours"}.
      </Notice>
      <Diff label="The other change" before={base.text} after={file.text} />
    </section>
  );
}
